#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "worker/config/config.h"
#include "worker/data/dataset.h"

namespace trainyard::train {

struct ConfigurationFile {
  config::Configuration settings;
  std::string json;  // as the user wrote it, without defaults
};

// JSON or YAML. Throws, naming the file and the fields.
ConfigurationFile readConfiguration(const std::filesystem::path& path);

struct Datasets {
  data::Dataset train;
  std::optional<data::Dataset> test;  // if there is an evaluation
};

// Throws unless the data fits the model.
Datasets readDatasets(const std::filesystem::path& folder, const config::Configuration& configuration);

}  // namespace trainyard::train
