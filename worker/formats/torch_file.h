// The files of torch.save: a pickle and its tensors' values, in a ZIP archive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "worker/formats/stored_tensor.h"

namespace trainyard::formats {

// A Python value. Tuples are read as lists.
struct TorchValue {
  using List = std::vector<TorchValue>;
  using Dict = std::vector<std::pair<TorchValue, TorchValue>>;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, StoredTensor, List, Dict> value;

  // The entry of a dict. Throws, naming the key, if this is no dict or lacks it.
  const TorchValue& at(const std::string& key) const;
  const TorchValue& at(std::int64_t key) const;
  bool has(const std::string& key) const;
  bool has(std::int64_t key) const;

  bool operator==(const TorchValue& other) const;
};

// Python's None. Defining an object here also completes the recursive type in the one order that Clang 14 can follow.
inline const TorchValue kTorchNone;

struct TorchFile {
  TorchValue root;
  std::shared_ptr<const void> storage;  // what the tensors' bytes point into
};

// Executes nothing, and checks the CRC of all that it reads; files from before PyTorch 1.6 have none. Throws, naming
// the file: std::system_error if it cannot be opened, and a plain std::runtime_error for what is in it.
TorchFile readTorchFile(const std::filesystem::path& path);

// Atomically, for torch.load(weights_only=True). Tensors with the very same bytes are stored once.
void writeTorchFile(const std::filesystem::path& path, const TorchValue& root);

}  // namespace trainyard::formats
