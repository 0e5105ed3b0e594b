#pragma once

#include <string>

#include "worker/backend/arithmetic.h"
#include "worker/backend/tensor.h"

namespace trainyard::backend {

// y = activation(x weightᵀ + bias), for B rows of I inputs and O outputs. Gradients have the shapes of their values.
struct LinearOperands {
  Tensor x;       // B × I
  Tensor weight;  // O × I
  Tensor bias;    // 1 × O
  Tensor y;       // B × O
};

// The memory and the operations of one device, for one thread to use. Operations take effect in the order of the
// calls, but only download() waits for them. Tensors are F32 unless said otherwise; failures throw.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;

  // Filled with zeros. The memory lasts as long as the backend, so allocate before the first step.
  virtual Tensor allocate(DType dtype, std::int64_t rows, std::int64_t cols) = 0;
  // `host` may be reused as soon as this returns.
  virtual void upload(const void* host, const Tensor& to) = 0;
  virtual void download(const Tensor& from, void* host) = 0;
  virtual void zero(const Tensor& tensor) = 0;

  // From U8 to the range 0 to 1.
  virtual void bytesToUnit(const Tensor& bytes, const Tensor& out) = 0;

  virtual void linear(const LinearOperands& values, Activation activation) = 0;
  // From gradients.y, which it may overwrite, to the other gradients. Skips gradients.x if that is empty.
  virtual void linearBackward(const LinearOperands& values, Activation activation, const LinearOperands& gradients) = 0;

  // Softmax and cross-entropy of B × C logits against B labels (I32, each below C or kIgnoredLabel). Adds to `totals`.
  // Unless `gradient` is empty, writes there the gradient of the summed loss, times `scale`.
  virtual void crossEntropy(const Tensor& logits, const Tensor& labels, const Tensor& totals, const Tensor& gradient,
                            float scale) = 0;

  virtual void sgd(const SgdStep& step, const Tensor& gradients, const Tensor& weights, const Tensor& velocities) = 0;
};

}  // namespace trainyard::backend
