#include "worker/config/config.h"

#include <stdexcept>

#include "common/text.h"
#include "worker/config/section.h"

namespace trainyard::config {
namespace {

constexpr Range<std::int64_t> kWidth{1, 1 << 20};
constexpr Range<std::int64_t> kBatchSize{1, 1 << 16};
constexpr Range<std::int64_t> kCount{1, 1'000'000'000};
constexpr Range<std::int64_t> kSeed{0, 0xFFFFFFFF};
constexpr Range<double> kRate{0, 1000};
constexpr std::size_t kMostLayers = 256;
constexpr std::int64_t kMostParameters = 2'000'000'000;

void read(Section& in, Model& model) {
  in.choice("type", {"mlp"}, Need::Required);
  model.weights = in.text("weights").value_or("");
  const auto layers = in.integers("layers", kWidth, Need::Required);
  if (!layers) return;
  if (layers->size() < 2 || layers->size() > kMostLayers) {
    in.refuse("layers", "has " + std::to_string(layers->size()) + " entries, expected 2 to " +
                            std::to_string(kMostLayers) + ": the inputs, any hidden widths, then the classes");
    return;
  }
  std::int64_t parameters = 0;
  for (std::size_t i = 1; i < layers->size(); ++i) parameters += ((*layers)[i - 1] + 1) * (*layers)[i];
  if (parameters > kMostParameters) {
    in.refuse("layers", "makes " + std::to_string(parameters) + " parameters; narrow the layers to make at most " +
                            std::to_string(kMostParameters));
  }
  model.layers = *layers;
}

void read(Section& in, Dataset& dataset) {
  in.choice("type", {"idx"}, Need::Required);
  dataset.path = in.text("path").value_or("");
}

void read(Section& in, Dataloader& loader) {
  loader.batchSize = in.integer("batch_size_per_gpu", kBatchSize, Need::Required).value_or(0);
  loader.shuffle = in.flag("shuffle").value_or(loader.shuffle);
  loader.dropLast = in.flag("drop_last").value_or(loader.dropLast);
}

void read(Section& in, Optimizer& optimizer) {
  in.choice("type", {"SGD"}, Need::Required);
  optimizer.lr = in.number("lr", kRate).value_or(optimizer.lr);
  optimizer.momentum = in.number("momentum", {0, 1}).value_or(optimizer.momentum);
  optimizer.weightDecay = in.number("weight_decay", kRate).value_or(optimizer.weightDecay);
  optimizer.nesterov = in.flag("nesterov").value_or(optimizer.nesterov);
  if (optimizer.nesterov && optimizer.momentum == 0) in.refuse("nesterov", "needs a momentum above 0");
}

void read(Section& in, Period& period) {
  const auto strategy = in.choice("save_strategy", {"by_epoch", "by_step", "no"});
  if (strategy == "by_step") period.unit = Period::Unit::Step;
  if (strategy == "no") period.unit = Period::Unit::Never;
  period.interval = in.integer("interval", kCount).value_or(period.interval);
}

void read(Section& in, Train& train) {
  train.workDir = in.text("work_dir").value_or("");
  train.maxEpochs = in.integer("max_epochs", kCount, Need::Required).value_or(0);
  train.itersPerEpoch = in.integer("train_iters_per_epoch", kCount);
  train.seed = in.integer("seed", kSeed).value_or(train.seed);
  in.section("dataloader", Need::Required, [&](Section& loader) { read(loader, train.dataloader); });
  in.section("optimizer", Need::Required, [&](Section& optimizer) { read(optimizer, train.optimizer); });
  in.section("checkpoint", Need::Optional, [&](Section& checkpoint) {
    checkpoint.section("period", Need::Optional, [&](Section& period) { read(period, train.checkpoint); });
  });
  in.section("logging", Need::Optional, [&](Section& logging) {
    train.logInterval = logging.integer("interval", kCount).value_or(train.logInterval);
  });
}

void read(Section& in, Evaluation& evaluation) {
  in.choices("metrics", {"accuracy"});
  in.section("dataloader", Need::Optional, [&](Section& loader) {
    evaluation.batchSize = loader.integer("batch_size_per_gpu", kBatchSize).value_or(evaluation.batchSize);
  });
}

Configuration read(const nlohmann::json& document, Problems& problems) {
  Configuration result;
  Section::read(document, "", problems, [&](Section& root) {
    root.section("model", Need::Required, [&](Section& in) { read(in, result.model); });
    root.section("dataset", Need::Required, [&](Section& in) { read(in, result.dataset); });
    root.section("train", Need::Required, [&](Section& in) { read(in, result.train); });
    root.section("evaluation", Need::Optional, [&](Section& in) {
      result.evaluation = Evaluation{.batchSize = result.train.dataloader.batchSize};
      read(in, *result.evaluation);
    });
  });
  return result;
}

}  // namespace

Problems validate(const nlohmann::json& configuration) {
  Problems problems;
  read(configuration, problems);
  return problems;
}

Configuration parse(const nlohmann::json& configuration) {
  Problems problems;
  Configuration result = read(configuration, problems);
  if (problems.empty()) return result;
  std::vector<std::string> texts;
  for (const Problem& problem : problems) texts.push_back(problem.text());
  throw std::runtime_error(join(texts, " | "));
}

}  // namespace trainyard::config
