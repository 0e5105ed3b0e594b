// The worker's configuration, in the form of ModelScope's configuration.json. docs/worker.md describes each key.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/problem.h"

namespace trainyard::config {

struct Model {
  std::vector<std::int64_t> layers;  // the widths of an MLP, from its inputs to its classes
  std::string weights;               // a safetensors file to start from; empty for random weights
};

struct Dataset {
  std::string path;  // empty for the input named "training"
};

struct Dataloader {
  std::int64_t batchSize = 0;  // of one rank
  bool shuffle = true;
  bool dropLast = false;
};

struct Optimizer {
  double lr = 0.001;
  double momentum = 0;
  double weightDecay = 0;
  bool nesterov = false;
};

struct Period {
  enum class Unit { Epoch, Step, Never };
  Unit unit = Unit::Epoch;
  std::int64_t interval = 1;
};

struct Train {
  std::string workDir;
  std::int64_t maxEpochs = 0;
  std::optional<std::int64_t> itersPerEpoch;
  std::int64_t seed = 42;
  Dataloader dataloader;
  Optimizer optimizer;
  Period checkpoint;
  std::int64_t logInterval = 10;
};

struct Evaluation {
  std::int64_t batchSize = 0;  // of one rank
};

struct Configuration {
  Model model;
  Dataset dataset;
  Train train;
  std::optional<Evaluation> evaluation;
};

// Everything that is wrong with a configuration, as far as can be told without its files. Never throws.
Problems validate(const nlohmann::json& configuration);

// Throws std::runtime_error, listing the problems on one line, unless the configuration is valid.
Configuration parse(const nlohmann::json& configuration);

}  // namespace trainyard::config
