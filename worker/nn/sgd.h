#pragma once

#include "worker/config/config.h"
#include "worker/nn/model.h"

namespace trainyard::nn {

// torch.optim.SGD, in one pass over a model's flat buffers.
class Sgd {
 public:
  Sgd(backend::Backend& backend, const Model& model, const config::Optimizer& options);

  void step();

  // What a checkpoint must hold beside the weights. It has their layout.
  const Tensor& velocities() const { return velocities_; }

 private:
  backend::Backend& backend_;
  const Model& model_;
  backend::SgdStep step_;
  Tensor velocities_;
};

}  // namespace trainyard::nn
