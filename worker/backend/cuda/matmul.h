#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "worker/backend/arithmetic.h"
#include "worker/backend/tensor.h"

namespace trainyard::backend::cuda {

// out = activation(a b + bias), in full single precision.
struct Product {
  Tensor a;
  bool transposeA = false;
  Tensor b;
  bool transposeB = false;
  Tensor out;
  Tensor bias;  // optional
  Activation activation = Activation::None;
};

// Matrix products by cuBLASLt. Choosing a kernel costs more than running a small one, so each shape's choice is kept.
class Matmul {
 public:
  explicit Matmul(cudaStream_t stream);
  ~Matmul();

  void run(const Product& product);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trainyard::backend::cuda
