#include <stdexcept>

#include "worker/formats/torch_file.h"

namespace trainyard::formats {
namespace {

const TorchValue* find(const TorchValue& dict, const TorchValue& key) {
  const auto* entries = std::get_if<TorchValue::Dict>(&dict.value);
  for (std::size_t i = 0; entries && i < entries->size(); ++i) {
    if ((*entries)[i].first == key) return &(*entries)[i].second;
  }
  return nullptr;
}

const TorchValue& require(const TorchValue* found, const std::string& key) {
  if (!found) throw std::runtime_error("the entry " + key + " is missing");
  return *found;
}

}  // namespace

bool TorchValue::operator==(const TorchValue& other) const { return value == other.value; }

const TorchValue& TorchValue::at(const std::string& key) const { return require(find(*this, {key}), key); }
const TorchValue& TorchValue::at(std::int64_t key) const { return require(find(*this, {key}), std::to_string(key)); }
bool TorchValue::has(const std::string& key) const { return find(*this, {key}) != nullptr; }
bool TorchValue::has(std::int64_t key) const { return find(*this, {key}) != nullptr; }

}  // namespace trainyard::formats
