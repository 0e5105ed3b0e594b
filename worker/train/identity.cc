#include "worker/train/identity.h"

#include <array>

#include "common/text.h"
#include "worker/train/metrics.h"

namespace trainyard::train {
namespace {

constexpr std::size_t kLongestValue = 200;

bool namesAPlace(const std::string& key) {
  return key.ends_with(".path") || key.ends_with("_dir") || key.ends_with("_file") || key == "dataset.tokenizer";
}

std::string flag(bool value) { return value ? "true" : "false"; }

// From what it means, since it can be written in three places.
std::string describe(const config::LrScheduler& scheduler) {
  std::string text = std::array{"constant", "StepLR", "MultiStepLR", "LinearLR", "CosineAnnealingLR"}.at(
      static_cast<int>(scheduler.kind));
  text += scheduler.byStep ? " by step" : " by epoch";
  const config::Warmup& warmup = scheduler.warmup;
  if (warmup.iters > 0) {
    text +=
        std::array{", ConstantWarmup ", ", LinearWarmup ", ", ExponentialWarmup "}.at(static_cast<int>(warmup.kind));
    text += std::to_string(warmup.iters) + " from " + shortest(warmup.ratio);
  }
  using Kind = config::LrScheduler::Kind;
  if (scheduler.kind == Kind::Constant) return text;
  for (const std::int64_t at : scheduler.milestones) text += ", at " + std::to_string(at);
  if (scheduler.kind != Kind::MultiStep) text += ", length " + std::to_string(scheduler.length);
  if (scheduler.kind == Kind::Cosine) return text + ", to " + shortest(scheduler.etaMin);
  if (scheduler.kind != Kind::Linear) return text + ", gamma " + shortest(scheduler.gamma);
  return text + ", from " + shortest(scheduler.startFactor) + " to " + shortest(scheduler.endFactor);
}

std::string valueIn(const Identity& identity, const std::string& name) {
  const auto found = identity.find(name);
  return found == identity.end() ? "unset" : shorten(found->second, kLongestValue);
}

}  // namespace

Identity trainingIdentity(const ConfigurationFile& file, const data::Loader& training, std::int64_t replicas) {
  const config::Train& train = file.settings.train;
  const config::Optimizer& optimizer = train.optimizer;
  Identity identity{
      {"the training data", training.fingerprint()},
      {"the precision", std::array{"float32", "float16", "bfloat16"}.at(static_cast<int>(train.precision.kind))},
      {"train.dataloader.batch_size_per_gpu times the replicas", std::to_string(train.dataloader.batchSize * replicas)},
      {"train.dataloader.drop_last", flag(train.dataloader.dropLast)},
      {"train.dataloader.shuffle", flag(train.dataloader.shuffle)},
      {"train.lr_scheduler", describe(train.scheduler)},
      {"train.optimizer.options.cumulative_iters", std::to_string(optimizer.cumulativeIters)},
      {"train.optimizer.options.grad_clip.max_norm", shortest(optimizer.maxNorm)},
      {"train.seed", std::to_string(train.seed)},
      {"train.train_iters_per_epoch", train.itersPerEpoch ? std::to_string(*train.itersPerEpoch) : "unset"},
  };
  for (const auto& [key, value] : file.entries) {
    const bool decides = key.starts_with("model.") || key.starts_with("dataset.") ||
                         (key.starts_with("train.optimizer.") && !key.starts_with("train.optimizer.options."));
    if (decides && !namesAPlace(key)) identity[key] = value;
  }
  // By its name alone, since it may be mounted elsewhere.
  if (const std::filesystem::path weights = file.settings.model.weights; !weights.empty()) {
    identity["model.weights"] = weights.has_filename() ? weights.filename() : weights.parent_path().filename();
  }
  return identity;
}

Identity runIdentity(const ConfigurationFile& file, const data::Data& data, const config::Pipeline& pipeline) {
  Identity identity{{"--partitions", std::to_string(pipeline.partitions)},
                    {"--microbatches", std::to_string(pipeline.microbatches)}};
  if (data.training) identity["the training data"] = data.training->fingerprint();
  if (data.evaluation) identity["the evaluation's data"] = data.evaluation->fingerprint();
  if (data.test) identity["the test data"] = data.test->fingerprint();
  for (const auto& [key, value] : file.entries) {
    if (!namesAPlace(key) && key != "model.weights") identity[key] = value;
  }
  return identity;
}

std::optional<std::string> difference(const Identity& theirs, const Identity& ours) {
  for (const Identity* side : {&ours, &theirs}) {
    for (const auto& [name, value] : *side) {
      if (theirs.contains(name) && ours.contains(name) && theirs.at(name) == ours.at(name)) continue;
      return shorten(name, kLongestValue) + " is " + valueIn(theirs, name) + " there and " + valueIn(ours, name) +
             " here";
    }
  }
  return std::nullopt;
}

}  // namespace trainyard::train
