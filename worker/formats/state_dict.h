#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "worker/formats/stored_tensor.h"

namespace trainyard::formats {

struct StateDict {
  std::map<std::string, StoredTensor> tensors;
  std::shared_ptr<const void> storage;  // what their bytes point into
};

// From a safetensors file or one of torch.save, told apart by content, or from a Hugging Face folder with either, in
// shards or whole. Throws, naming the file.
StateDict readStateDict(const std::filesystem::path& path);

}  // namespace trainyard::formats
