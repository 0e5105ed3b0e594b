#include "worker/formats/safetensors.h"

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "common/text.h"
#include "worker/formats/atomic_file.h"

namespace trainyard::formats {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little,
              "values are copied as they are, and the format is little-endian");

constexpr const char* kMetadata = "__metadata__";
constexpr std::uint64_t kLargestHeader = 100'000'000;  // as in the reference library
constexpr std::size_t kLongestReason = 200;

StoredTensor parseTensor(const std::string& name, const json& entry, std::string_view values) {
  StoredTensor tensor{entry.at("dtype").get<std::string>(), entry.at("shape").get<std::vector<std::int64_t>>()};
  const auto begin = entry.at("data_offsets").at(0).get<std::uint64_t>();
  const auto end = entry.at("data_offsets").at(1).get<std::uint64_t>();
  if (begin > end || end > values.size()) throw std::runtime_error(name + " lies beyond the end of the file");
  const std::uint64_t size = byteSize(tensor.dtype, tensor.shape);
  if (size != end - begin) throw std::runtime_error("the shape of " + name + " does not fit its bytes");
  tensor.bytes = values.substr(begin, size);
  return tensor;
}

Safetensors parse(std::string_view file) {
  std::uint64_t headerSize = 0;
  if (file.size() < sizeof headerSize) throw std::runtime_error("it has no header");
  std::memcpy(&headerSize, file.data(), sizeof headerSize);
  file.remove_prefix(sizeof headerSize);
  if (headerSize > file.size() || headerSize > kLargestHeader) throw std::runtime_error("its header is incomplete");
  const json header = json::parse(file.substr(0, headerSize), nullptr, false);
  if (!header.is_object()) throw std::runtime_error("its header is not a JSON object");

  Safetensors content;
  for (const auto& item : header.items()) {
    if (item.key() == kMetadata) {
      item.value().get_to(content.metadata);
    } else {
      content.tensors[item.key()] = parseTensor(item.key(), item.value(), file.substr(headerSize));
    }
  }
  return content;
}

}  // namespace

SafetensorsFile readSafetensors(const std::filesystem::path& path) {
  Mapping storage = Mapping::ofFile(path);
  try {
    return {parse(storage.text()), std::move(storage)};
  } catch (const std::exception& error) {
    throw std::runtime_error(path.string() +
                             " is not a whole safetensors file: " + shorten(error.what(), kLongestReason));
  }
}

void writeSafetensors(const std::filesystem::path& path, const Safetensors& content) {
  json header = {{kMetadata, content.metadata}};
  std::vector<std::string_view> values;
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : content.tensors) {
    const std::uint64_t end = offset + tensor.bytes.size();
    header[name] = {{"dtype", tensor.dtype}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    values.push_back(tensor.bytes);
    offset = end;
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');  // aligns the values for readers that map the file
  const std::uint64_t size = text.size();
  values.insert(values.begin(), {std::string_view(reinterpret_cast<const char*>(&size), sizeof size), text});
  writeAtomically(path, values);
}

}  // namespace trainyard::formats
