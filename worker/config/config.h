// The worker's configuration, in the form of ModelScope's configuration.json. docs/worker-configuration.md has its
// keys.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "common/problem.h"
#include "worker/config/dataset.h"
#include "worker/config/model.h"
#include "worker/config/train.h"

namespace trainyard::config {

// The worker's exit code when training has diverged. Another attempt would only do the same.
constexpr int kExitDiverged = 65;

struct Configuration {
  Model model;
  Dataset dataset;
  Train train;
  std::optional<Evaluation> evaluation;
};

// The ranks form replicas of `partitions` ranks each, and a replica's batch passes through them in `microbatches`
// parts.
struct Pipeline {
  std::int64_t partitions = 1;
  std::int64_t microbatches = 1;
};

// Everything that is wrong with a configuration, as far as can be told without its files. Never throws.
Problems validate(const nlohmann::json& configuration);

// Throws std::runtime_error, listing the problems on one line, unless the configuration is valid. `pretrained` is the
// config.json in the folder of model.weights, or null. It gives the defaults of the model's keys.
Configuration parse(const nlohmann::json& configuration, const nlohmann::json& pretrained);

// What keeps a valid configuration from running as this pipeline, under the fields "partitions" and "microbatches".
Problems validate(const Configuration& configuration, const Pipeline& pipeline, std::int64_t ranks);
// The same without the files of model.weights, so it passes what only their sizes would refuse. It also passes an
// invalid configuration.
Problems validate(const nlohmann::json& configuration, const Pipeline& pipeline, std::int64_t ranks);

// The config.json from which Transformers builds this model. `labelNames` may be empty.
nlohmann::json huggingFaceConfig(const Transformer& model, const std::vector<std::string>& labelNames);

}  // namespace trainyard::config
