#include "worker/nn/sgd.h"

namespace trainyard::nn {

Sgd::Sgd(backend::Backend& backend, const Model& model, const config::Optimizer& options)
    : backend_(backend),
      model_(model),
      step_{.lr = static_cast<float>(options.lr),
            .momentum = static_cast<float>(options.momentum),
            .weightDecay = static_cast<float>(options.weightDecay),
            .nesterov = options.nesterov},
      velocities_(backend.allocate(backend::DType::F32, 1, model.layout().size())) {}

void Sgd::step() { backend_.sgd(step_, model_.gradients(), model_.weights(), velocities_); }

}  // namespace trainyard::nn
