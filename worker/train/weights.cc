#include "worker/train/weights.h"

#include <cstring>
#include <stdexcept>

#include "common/text.h"

namespace trainyard::train {
namespace {

constexpr const char* kFloat = "F32";

std::string describe(const std::string& dtype, const std::vector<std::int64_t>& shape) {
  std::vector<std::string> lengths;
  lengths.reserve(shape.size());
  for (const std::int64_t length : shape) lengths.push_back(std::to_string(length));
  return dtype + " [" + join(lengths, ", ") + "]";
}

}  // namespace

void addTensors(const nn::Layout& layout, const std::vector<float>& flat, const std::string& prefix,
                data::Safetensors& to) {
  for (const nn::Parameter& parameter : layout.parameters()) {
    const std::string_view bytes(reinterpret_cast<const char*>(&flat[parameter.offset]),
                                 parameter.size() * sizeof(float));
    to.tensors[prefix + parameter.name] = {kFloat, parameter.shape, bytes};
  }
}

std::vector<float> flatten(const nn::Layout& layout, const data::Safetensors& from, const std::string& prefix) {
  std::vector<float> flat(layout.size());
  for (const nn::Parameter& parameter : layout.parameters()) {
    const std::string name = prefix + parameter.name;
    const auto found = from.tensors.find(name);
    if (found == from.tensors.end()) throw std::runtime_error("it has no tensor " + name);
    const data::StoredTensor& tensor = found->second;
    if (tensor.dtype != kFloat || tensor.shape != parameter.shape) {
      throw std::runtime_error("its " + name + " is " + describe(tensor.dtype, tensor.shape) + ", expected " +
                               describe(kFloat, parameter.shape));
    }
    std::memcpy(&flat[parameter.offset], tensor.bytes.data(), tensor.bytes.size());
  }
  return flat;
}

std::vector<float> readWeights(const nn::Layout& layout, const std::filesystem::path& path) {
  const data::SafetensorsFile file = data::readSafetensors(path);
  try {
    std::vector<float> flat = flatten(layout, file.content, "");
    if (file.content.tensors.size() == layout.parameters().size()) return flat;
    throw std::runtime_error("it has " + std::to_string(file.content.tensors.size()) + " tensors, expected " +
                             std::to_string(layout.parameters().size()));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("model.weights: " + path.string() + " does not fit model.layers: " + error.what());
  }
}

void writeWeights(const nn::Layout& layout, const std::vector<float>& flat, const std::filesystem::path& path) {
  data::Safetensors content{.metadata = {{"format", "pt"}}};
  addTensors(layout, flat, "", content);
  data::writeSafetensors(path, content);
}

}  // namespace trainyard::train
