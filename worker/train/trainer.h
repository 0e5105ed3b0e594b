#pragma once

#include "worker/comm/collectives.h"
#include "worker/config/config.h"
#include "worker/data/loader.h"
#include "worker/nn/model.h"
#include "worker/nn/sgd.h"
#include "worker/train/checkpoints.h"

namespace trainyard::train {

// One rank's copy of the model, kept equal to the others' by summing gradients. All ranks make the same calls, except
// where one says otherwise.
class Trainer {
 public:
  Trainer(backend::Backend& backend, comm::Collectives& collectives, const config::Configuration& configuration,
          std::int64_t maxRows);

  const nn::Layout& layout() const { return model_.layout(); }

  // Rank 0 passes the state and the others an empty one. Empty velocities are zeros.
  void restore(const Snapshot& snapshot);
  // For any rank on its own. Throws if training has diverged, so that such weights are never saved.
  Snapshot snapshot(std::int64_t step);

  // Allocates no tensor and, on a GPU, waits for nothing.
  void step(const data::Batch& batch);
  // Over all ranks and all steps since the last call. Throws if training has diverged.
  backend::Totals takeTrainingTotals(std::int64_t step);

  // Over all ranks' shares of one epoch.
  backend::Totals evaluate(data::Loader& loader);

 private:
  backend::Totals take(const backend::Tensor& totals);
  std::vector<float> download(const backend::Tensor& tensor);

  backend::Backend& backend_;
  comm::Collectives& collectives_;
  nn::Model model_;
  nn::Sgd optimizer_;
  backend::Tensor logitGradient_;
  backend::Tensor trainingTotals_;
  backend::Tensor evaluationTotals_;
};

}  // namespace trainyard::train
