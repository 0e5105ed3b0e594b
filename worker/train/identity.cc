#include "worker/train/identity.h"

#include <array>
#include <charconv>
#include <vector>

#include "common/text.h"

namespace trainyard::train {
namespace {

constexpr std::size_t kLongestValue = 200;

// The shortest text that reads back as the same number.
std::string exact(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string flag(bool value) { return value ? "true" : "false"; }

std::string describe(const data::Dataset& dataset) {
  return std::to_string(dataset.size()) + " samples with checksum " + std::to_string(dataset.fingerprint());
}

}  // namespace

Identity trainingIdentity(const config::Configuration& configuration, const data::Dataset& dataset, int worldSize) {
  const auto& [model, where, train, evaluation] = configuration;
  std::vector<std::string> widths;
  for (const std::int64_t width : model.layers) widths.push_back(std::to_string(width));
  return {
      {"model.layers", "[" + join(widths, ", ") + "]"},
      {"model.weights", model.weights.empty() ? "unset" : model.weights},
      {"the training data", describe(dataset)},
      {"train.dataloader.batch_size_per_gpu times the ranks", std::to_string(train.dataloader.batchSize * worldSize)},
      {"train.dataloader.drop_last", flag(train.dataloader.dropLast)},
      {"train.dataloader.shuffle", flag(train.dataloader.shuffle)},
      {"train.optimizer.lr", exact(train.optimizer.lr)},
      {"train.optimizer.momentum", exact(train.optimizer.momentum)},
      {"train.optimizer.nesterov", flag(train.optimizer.nesterov)},
      {"train.optimizer.weight_decay", exact(train.optimizer.weightDecay)},
      {"train.seed", std::to_string(train.seed)},
      {"train.train_iters_per_epoch", train.itersPerEpoch ? std::to_string(*train.itersPerEpoch) : "unset"},
  };
}

Identity pacingIdentity(const config::Configuration& configuration, const std::optional<data::Dataset>& testSet) {
  const auto& evaluation = configuration.evaluation;
  return {
      {"evaluation.dataloader.batch_size_per_gpu", evaluation ? std::to_string(evaluation->batchSize) : "unset"},
      {"the test data", testSet ? describe(*testSet) : "unused"},
      {"train.logging.interval", std::to_string(configuration.train.logInterval)},
      {"train.max_epochs", std::to_string(configuration.train.maxEpochs)},
  };
}

std::optional<std::string> difference(const Identity& theirs, const Identity& ours) {
  for (const auto& [name, value] : ours) {
    const auto found = theirs.find(name);
    if (found != theirs.end() && found->second == value) continue;
    std::string text = name;
    text += " is " + (found == theirs.end() ? "unknown" : shorten(found->second, kLongestValue));
    return text + " there and " + shorten(value, kLongestValue) + " here";
  }
  return std::nullopt;
}

}  // namespace trainyard::train
