#pragma once

#include "worker/nn/parameters.h"

namespace trainyard::nn {

// A layer holds its output and its input's gradient, sized for the largest batch. Its parameters are the model's.
class Layer {
 public:
  virtual ~Layer() = default;

  // The result, and `x`, must stay untouched until backward() has run.
  virtual Tensor forward(const Tensor& x, const Tensor& weights) = 0;

  // From the gradient of the last output, which it may overwrite, to those of its parameters and of its input.
  virtual Tensor backward(const Tensor& dy, const Tensor& weights, const Tensor& gradients) = 0;
};

}  // namespace trainyard::nn
