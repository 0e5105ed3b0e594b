#include "worker/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace trainyard::train {
namespace {

using backend::DType;
using backend::Tensor;
using backend::Totals;

// 1 MiB of gradients: enough to outweigh a collective's round trips, and little enough to start early.
constexpr std::int64_t kBucketSize = 1 << 18;

[[noreturn]] void diverged(const char* what, std::int64_t step) {
  throw std::runtime_error(std::string("training diverged: ") + what + " not finite after step " +
                           std::to_string(step) + "; lower train.optimizer.lr");
}

}  // namespace

Trainer::Trainer(backend::Backend& backend, comm::Collectives& collectives, const config::Configuration& configuration,
                 std::int64_t maxRows)
    : backend_(backend),
      collectives_(collectives),
      model_(backend, configuration.model, maxRows),
      optimizer_(backend, model_, configuration.train.optimizer),
      logitGradient_(backend.allocate(DType::F32, maxRows, configuration.model.layers.back())),
      trainingTotals_(backend.allocate(DType::F64, 1, backend::kTotalsSize)),
      evaluationTotals_(backend.allocate(DType::F64, 1, backend::kTotalsSize)) {}

void Trainer::restore(const Snapshot& snapshot) {
  if (!snapshot.weights.empty()) backend_.upload(snapshot.weights.data(), model_.weights());
  if (!snapshot.velocities.empty()) backend_.upload(snapshot.velocities.data(), optimizer_.velocities());
  collectives_.startBroadcast(model_.weights());
  collectives_.startBroadcast(optimizer_.velocities());
  collectives_.finish();
}

Snapshot Trainer::snapshot(std::int64_t step) {
  Snapshot snapshot{step, download(model_.weights()), download(optimizer_.velocities())};
  if (!std::all_of(snapshot.weights.begin(), snapshot.weights.end(), [](float x) { return std::isfinite(x); })) {
    diverged("the weights are", step);
  }
  return snapshot;
}

void Trainer::step(const data::Batch& batch) {
  const Tensor logits = model_.forward(batch.inputs);
  const Tensor gradient = logitGradient_.firstRows(logits.rows);
  // Scaled for the global batch here, so that the ranks' sum is the mean and needs no pass of its own.
  backend_.crossEntropy(logits, batch.labels, trainingTotals_, gradient, 1 / static_cast<float>(batch.globalCount));
  model_.backward(gradient, kBucketSize, [this](const Tensor& bucket) { collectives_.startSum(bucket); });
  collectives_.finish();
  optimizer_.step();
}

Totals Trainer::takeTrainingTotals(std::int64_t step) {
  const Totals totals = take(trainingTotals_);
  if (!std::isfinite(totals.loss)) diverged("the loss is", step);
  return totals;
}

Totals Trainer::evaluate(data::Loader& loader) {
  for (std::int64_t i = 0; i < loader.batchesPerEpoch(); ++i) {
    const data::Batch batch = loader.load(0, i);
    backend_.crossEntropy(model_.forward(batch.inputs), batch.labels, evaluationTotals_, {}, 0);
  }
  return take(evaluationTotals_);
}

Totals Trainer::take(const Tensor& totals) {
  collectives_.startSum(totals);
  collectives_.finish();
  Totals result;
  backend_.download(totals, &result);
  backend_.zero(totals);
  return result;
}

std::vector<float> Trainer::download(const Tensor& tensor) {
  std::vector<float> values(tensor.size());
  backend_.download(tensor, values.data());
  return values;
}

}  // namespace trainyard::train
