#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "worker/config/config.h"

namespace trainyard::train {

struct ConfigurationFile {
  config::Configuration settings;
  std::string json;                            // as the user wrote it, without defaults
  std::map<std::string, std::string> entries;  // the same, by paths such as "train.optimizer.lr"
};

// JSON or YAML, with the defaults of a pretrained model's folder. Throws, naming the file and the fields.
// With a `checkpoint` to evaluate, model.weights need not exist any more, unless only that says what the model is.
ConfigurationFile readConfiguration(const std::filesystem::path& path, const std::filesystem::path& checkpoint);

}  // namespace trainyard::train
