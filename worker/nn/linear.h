#pragma once

#include <string>

#include "worker/nn/layer.h"

namespace trainyard::nn {

// torch.nn.Linear and the activation after it, which a backend does in one pass.
class Linear final : public Layer {
 public:
  struct Options {
    std::string name;
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    backend::Activation activation = backend::Activation::None;
    bool needsInputGradient = true;
  };

  Linear(backend::Backend& backend, Layout& layout, const Options& options, std::int64_t maxRows);

  Tensor forward(const Tensor& x, const Tensor& weights) override;
  Tensor backward(const Tensor& dy, const Tensor& weights, const Tensor& gradients) override;

 private:
  backend::LinearOperands operands(const Tensor& weights) const;

  backend::Backend& backend_;
  backend::Activation activation_;
  Parameter weight_;
  Parameter bias_;
  Tensor x_;
  Tensor y_;
  Tensor dx_;
};

}  // namespace trainyard::nn
