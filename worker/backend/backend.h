#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "worker/backend/operands.h"

namespace trainyard::backend {

// The memory and the operations of one device, for one thread to use. Operations take effect in the order of the
// calls, but only download() waits for them. operands.h has the conventions. Failures throw.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;

  // Filled with zeros, and aligned to kAlignment. The memory lasts as long as the backend. Operands start at such an
  // address too, except for I32 tensors and single values.
  virtual Tensor allocate(DType dtype, std::int64_t rows, std::int64_t cols) = 0;
  // All that a GPU's backend has taken; nothing for the CPU.
  virtual std::optional<std::size_t> deviceBytes() const = 0;
  // `host` may be reused as soon as this returns.
  virtual void upload(const void* host, const Tensor& to) = 0;
  virtual void download(const Tensor& from, void* host) = 0;
  virtual void zero(const Tensor& tensor) = 0;

  // Runs `work`, or replays the operations that it made under the same key before: on a GPU, as a CUDA graph. So all
  // that differs between two such calls must lie in the backend's memory. `work` neither uploads nor downloads.
  virtual void replayable(const std::vector<std::int64_t>& key, const std::function<void()>& work) = 0;

  // Between any two of F32, F16 and BF16, the same included; from U8 to the range 0 to 1.
  virtual void convert(const Tensor& from, const Tensor& to) = 0;
  // out = dropout(x) + addend, all T. `addend` is optional, and `out` may be either. It is its own backward pass.
  virtual void dropAndAdd(const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out) = 0;
  // All T.
  virtual void activate(Activation kind, const Tensor& x, const Tensor& y) = 0;
  virtual void activateBackward(Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx) = 0;

  virtual void multiply(const Product& product) = 0;
  // out = matrix x + bias. `x` and `out` are T, and `bias` is optional.
  virtual void multiplySparse(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out) = 0;
  // Adds each row of `x` (T) to `sums`.
  virtual void sumRows(const Tensor& x, const Tensor& sums) = 0;

  virtual void lookUp(const Lookup& lookup) = 0;
  // Adds each row of `dy` (T) to the row of `dTable` that it came from.
  virtual void lookUpBackward(const Tensor& indices, const Tensor& dy, const Tensor& dTable) = 0;

  virtual void layerNorm(const LayerNorm& norm) = 0;
  virtual void layerNormBackward(const LayerNorm& norm, const NormGradients& gradients) = 0;
  virtual void batchNorm(const BatchNorm& norm) = 0;
  virtual void batchNormBackward(const BatchNorm& norm, const NormGradients& gradients) = 0;

  virtual void convolve(const Convolution& convolution) = 0;
  virtual void convolveBackward(const Convolution& convolution, const ConvolutionGradients& gradients) = 0;
  virtual void pool(const Pooling& pooling) = 0;
  virtual void poolBackward(const Pooling& pooling, const Tensor& dy, const Tensor& dx) = 0;

  virtual void attend(const Attention& attention) = 0;
  virtual void attendBackward(const Attention& attention, const Tensor& dOut, const Tensor& dQkv) = 0;

  virtual void loss(const Loss& loss) = 0;

  // Adds to `total`, one F64. Equal values give equal bits, so that all ranks clip alike.
  virtual void sumSquares(const Tensor& values, const Tensor& total) = 0;
  // As in update.h, once before the update() of each part of the weights. `lr` is one value.
  virtual void beginUpdate(const UpdateRule& rule, const Tensor& lr, const Tensor& state) = 0;
  virtual void update(const Update& update) = 0;
};

}  // namespace trainyard::backend
