#pragma once

#include <memory>

#include "worker/backend/operands.h"

namespace trainyard::backend::cpu {

// oneDNN's convolutions in F32, each set up when its shape is first seen.
class Convolutions {
 public:
  Convolutions();
  ~Convolutions();

  void forward(const Convolution& convolution);
  void backward(const Convolution& convolution, const ConvolutionGradients& gradients);

 private:
  class Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace trainyard::backend::cpu
