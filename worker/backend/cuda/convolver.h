#pragma once

#include <memory>

#include "worker/backend/cuda/queue.h"
#include "worker/backend/operands.h"

namespace trainyard::backend::cuda {

// Convolutions by cuDNN. Making one loads its libraries, which takes time and hundreds of MiB.
//
// 16-bit operands are widened first. cuDNN would otherwise round the weights' gradient to their type, and the result
// before it has its bias. TF32 holds their values exactly, so they still go through tensor cores; F32 operands do not.
class Convolver {
 public:
  explicit Convolver(const Queue& queue);
  ~Convolver();

  void forward(const Convolution& convolution);
  void backward(const Convolution& convolution, const ConvolutionGradients& gradients);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trainyard::backend::cuda
