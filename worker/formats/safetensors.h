// Hugging Face's safetensors format: a JSON header, then the values.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "worker/formats/mapping.h"
#include "worker/formats/stored_tensor.h"

namespace trainyard::formats {

struct Safetensors {
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, std::string> metadata;
};

struct SafetensorsFile {
  Safetensors content;
  Mapping storage;  // what the tensors' bytes point into
};

// Each tensor's bytes are checked to lie in the file and to fit its shape. Throws, naming the file.
SafetensorsFile readSafetensors(const std::filesystem::path& path);

// Atomically.
void writeSafetensors(const std::filesystem::path& path, const Safetensors& content);

}  // namespace trainyard::formats
