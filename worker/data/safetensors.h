// Hugging Face's safetensors format: a JSON header, then the values.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "worker/data/mapping.h"

namespace trainyard::data {

struct StoredTensor {
  std::string dtype;  // the format's name for it, such as "F32"
  std::vector<std::int64_t> shape;
  std::string_view bytes;  // not owned, and not aligned

  bool operator==(const StoredTensor&) const = default;
};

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

}  // namespace trainyard::data
