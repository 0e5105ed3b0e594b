#include "worker/formats/state_dict.h"

#include <nlohmann/json.hpp>
#include <set>
#include <system_error>

#include "common/json_fields.h"
#include "worker/formats/safetensors.h"
#include "worker/formats/torch_file.h"

namespace trainyard::formats {
namespace {

namespace fs = std::filesystem;

StateDict fromTorchFile(const fs::path& path) {
  const TorchFile file = readTorchFile(path);
  const auto* dict = std::get_if<TorchValue::Dict>(&file.root.value);
  for (const char* key : {"model", "state_dict"}) {
    if (!file.root.has(key)) continue;
    if (const auto* inner = std::get_if<TorchValue::Dict>(&file.root.at(key).value)) dict = inner;
  }
  StateDict result{.storage = file.storage};
  for (std::size_t i = 0; dict && i < dict->size(); ++i) {
    const auto* name = std::get_if<std::string>(&(*dict)[i].first.value);
    const auto* tensor = std::get_if<StoredTensor>(&(*dict)[i].second.value);
    if (name && tensor) result.tensors[*name] = *tensor;
  }
  if (result.tensors.empty()) {
    throw std::runtime_error(path.string() +
                             " holds no state_dict, by itself or under \"state_dict\" or \"model\"; give the weights");
  }
  return result;
}

StateDict fromFile(const fs::path& path) {
  // The header's length before it may look like the start of any other format.
  const Mapping file = Mapping::ofFile(path);
  if (file.text().size() <= sizeof(std::uint64_t) || file.text()[sizeof(std::uint64_t)] != '{')
    return fromTorchFile(path);
  auto [content, storage] = readSafetensors(path);
  return {std::move(content.tensors), std::make_shared<Mapping>(std::move(storage))};
}

StateDict fromShards(const fs::path& index) {
  const auto document = nlohmann::json::parse(Mapping::ofFile(index).text(), nullptr, false);
  std::set<fs::path> names;
  for (const auto& shard : member(document, "weight_map")) {
    const fs::path name = shard.is_string() ? shard.get<std::string>() : "";
    if (name.empty() || name != name.filename()) {
      throw std::runtime_error(index.string() + " has an entry that is not the name of a file beside it");
    }
    names.insert(name);
  }
  if (names.empty()) throw std::runtime_error(index.string() + " is not JSON with a weight_map; copy it again");

  const auto storages = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  StateDict whole{.storage = storages};
  for (const fs::path& name : names) {
    StateDict shard = fromFile(index.parent_path() / name);
    whole.tensors.merge(shard.tensors);
    storages->push_back(shard.storage);
  }
  return whole;
}

}  // namespace

StateDict readStateDict(const fs::path& path) {
  if (std::error_code unreadable; !fs::is_directory(path, unreadable)) return fromFile(path);
  for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
    if (fs::exists(path / name)) return fromFile(path / name);
    if (const fs::path index = path / (name + ".index.json"); fs::exists(index)) return fromShards(index);
  }
  throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory),
                          "cannot find model.safetensors or pytorch_model.bin in " + path.string());
}

}  // namespace trainyard::formats
