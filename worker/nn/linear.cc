#include "worker/nn/linear.h"

#include <cmath>

namespace trainyard::nn {

Linear::Linear(backend::Backend& backend, Layout& layout, const Options& options, std::int64_t maxRows)
    : backend_(backend), activation_(options.activation) {
  const float bound = 1 / std::sqrt(static_cast<float>(options.inputs));  // PyTorch's default
  weight_ = layout.add(options.name + ".weight", {options.outputs, options.inputs}, bound);
  bias_ = layout.add(options.name + ".bias", {options.outputs}, bound);
  y_ = backend.allocate(backend::DType::F32, maxRows, options.outputs);
  if (options.needsInputGradient) dx_ = backend.allocate(backend::DType::F32, maxRows, options.inputs);
}

Tensor Linear::forward(const Tensor& x, const Tensor& weights) {
  x_ = x;
  const auto values = operands(weights);
  backend_.linear(values, activation_);
  return values.y;
}

Tensor Linear::backward(const Tensor& dy, const Tensor& weights, const Tensor& gradients) {
  const Tensor dx = dx_ ? dx_.firstRows(dy.rows) : Tensor();
  backend_.linearBackward(operands(weights), activation_,
                          {.x = dx, .weight = weight_.in(gradients), .bias = bias_.in(gradients), .y = dy});
  return dx;
}

backend::LinearOperands Linear::operands(const Tensor& weights) const {
  return {.x = x_, .weight = weight_.in(weights), .bias = bias_.in(weights), .y = y_.firstRows(x_.rows)};
}

}  // namespace trainyard::nn
