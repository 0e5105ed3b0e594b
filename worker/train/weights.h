// Between a model's flat buffers and the named tensors of a file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "worker/formats/safetensors.h"
#include "worker/nn/parameters.h"

namespace trainyard::train {

// Adds a tensor for each parameter, under its name and `prefix`. They point into `flat`.
void addTensors(const nn::Layout& layout, const std::vector<float>& flat, const std::string& prefix,
                data::Safetensors& to);

// The reverse. Throws, naming the tensor, if one is missing or has another shape or type.
std::vector<float> flatten(const nn::Layout& layout, const data::Safetensors& from, const std::string& prefix);

// A file that holds this model's state_dict and nothing else. Throws, naming the file.
std::vector<float> readWeights(const nn::Layout& layout, const std::filesystem::path& path);

void writeWeights(const nn::Layout& layout, const std::vector<float>& flat, const std::filesystem::path& path);

}  // namespace trainyard::train
