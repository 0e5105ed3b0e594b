#include "worker/train/inputs.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "common/files.h"
#include "common/yaml.h"

namespace trainyard::train {
namespace {

data::Dataset readFitting(const std::filesystem::path& folder, data::Split split, const config::Model& model) {
  data::Dataset dataset = data::readDataset(folder, split);
  if (dataset.images.itemSize != model.layers.front()) {
    throw std::runtime_error("model.layers: starts with " + std::to_string(model.layers.front()) +
                             " but the images in " + dataset.images.path.string() + " have " +
                             std::to_string(dataset.images.itemSize) + " values; start it with that");
  }
  const int highest = *std::max_element(dataset.labels.values.begin(), dataset.labels.values.end());
  if (highest >= model.layers.back()) {
    throw std::runtime_error("model.layers: ends with " + std::to_string(model.layers.back()) + " classes but " +
                             dataset.labels.path.string() + " has the label " + std::to_string(highest) +
                             "; end it with " + std::to_string(highest + 1));
  }
  return dataset;
}

}  // namespace

ConfigurationFile readConfiguration(const std::filesystem::path& path) {
  const std::string text = readFile(path);
  try {
    const auto documents = parseYaml(text);
    if (documents.size() != 1) {
      throw std::runtime_error("has " + std::to_string(documents.size()) + " documents, expected one");
    }
    return {config::parse(documents[0]), documents[0].dump(2, ' ', false, nlohmann::json::error_handler_t::replace)};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

Datasets readDatasets(const std::filesystem::path& folder, const config::Configuration& configuration) {
  Datasets datasets{readFitting(folder, data::Split::Train, configuration.model)};
  if (configuration.evaluation) datasets.test = readFitting(folder, data::Split::Test, configuration.model);
  return datasets;
}

}  // namespace trainyard::train
