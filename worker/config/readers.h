// What the readers of the sections share. Not for use outside this folder.
#pragma once

#include "worker/config/config.h"
#include "worker/config/section.h"

namespace trainyard::config {

constexpr Range<std::int64_t> kWidth{1, 1 << 20};
constexpr Range<std::int64_t> kCount{1, 1'000'000'000};
constexpr Range<double> kRate{0, 1000};
constexpr Range<double> kFraction{0, 1};
constexpr Range<double> kBelowOne{0, 0.999999};
constexpr Range<double> kEpsilon{1e-30, 1};
constexpr std::int64_t kMostLayers = 256;
constexpr std::int64_t kLargestBatch = 1 << 16;

// A hook that acts on the result of each evaluation, which is read after it.
struct Watch {
  std::string section;
  std::string metric;
  std::optional<Period::Unit> unit;
};

// A configuration while it is being read. A setting may have several places, and the one read last wins.
struct Draft {
  Problems problems;
  // The config.json of model.weights, null if they have none, and unset if the files are not at hand. In that last case
  // a Transformer's sizes are 0 unless the configuration gives them, and no check may rest on those.
  const nlohmann::json* pretrained = nullptr;

  std::string task;
  std::optional<Model> model;  // unset if it has a problem, so that nothing is checked against it
  Dataset dataset;
  Train train;
  std::optional<Evaluation> evaluation;

  bool scheduleIsOff = false;
  std::vector<Watch> watches;

  template <typename Architecture>
  const Architecture* modelAs() const {
    return model ? std::get_if<Architecture>(&model->architecture) : nullptr;
  }
};

// In the order in which they must be called.
void readTask(Section& root, Draft& draft);
void readModel(Section& in, Draft& draft);
void readDataset(Section& in, Draft& draft);
void readTrain(Section& in, Draft& draft);
void readEvaluation(Section& root, Draft& draft);

// Parts of `model`
Sequential readSequential(Section& in);
Transformer readTransformer(Section& in, Transformer::Task task, bool hasWeights, Draft& draft);
void limitParameters(Section& in, const std::string& key, double parameters);

// Parts of `train`
void readDataloader(Section& in, Need batchSize, Dataloader& loader);
void readHooks(Section& train, Draft& draft);
void readOptimizer(Section& in, Optimizer& optimizer);
void readOptimizerHook(Section& in, const std::string& type, Train& train);
Precision scaledFloat16();
void readScheduler(Section& in, Draft& draft);
void readSchedulerOptions(Section& in, Draft& draft);
void readEvaluationHook(Section& in, Draft& draft);
// A *_strategy, or the older `by_epoch`, which overrides it.
std::optional<Period::Unit> readStrategy(Section& in, const std::string& key);

}  // namespace trainyard::config
