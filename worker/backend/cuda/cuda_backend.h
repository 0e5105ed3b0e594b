#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/backend/backend.h"
#include "worker/backend/cuda/convolver.h"
#include "worker/backend/cuda/graphs.h"
#include "worker/backend/cuda/matmul.h"
#include "worker/backend/cuda/memory.h"
#include "worker/backend/cuda/runtime.h"
#include "worker/backend/cuda/uploader.h"

namespace trainyard::backend::cuda {

// One GPU. All operations go to one stream.
class CudaBackend final : public Backend {
 public:
  // Makes that GPU the calling thread's. Throws, with the way out, if it is not there.
  explicit CudaBackend(int index);

  int index() const { return index_; }
  cudaStream_t stream() const { return stream_.get(); }

  std::string name() const override;
  Tensor allocate(DType dtype, std::int64_t rows, std::int64_t cols) override;
  std::optional<std::size_t> deviceBytes() const override;
  void upload(const void* host, const Tensor& to) override;
  void download(const Tensor& from, void* host) override;
  void zero(const Tensor& tensor) override;
  void replayable(const std::vector<std::int64_t>& key, const std::function<void()>& work) override;
  void convert(const Tensor& from, const Tensor& to) override;
  void dropAndAdd(const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out) override;
  void activate(Activation kind, const Tensor& x, const Tensor& y) override;
  void activateBackward(Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx) override;
  void multiply(const Product& product) override;
  void multiplySparse(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out) override;
  void sumRows(const Tensor& x, const Tensor& sums) override;
  void lookUp(const Lookup& lookup) override;
  void lookUpBackward(const Tensor& indices, const Tensor& dy, const Tensor& dTable) override;
  void layerNorm(const LayerNorm& norm) override;
  void layerNormBackward(const LayerNorm& norm, const NormGradients& gradients) override;
  void batchNorm(const BatchNorm& norm) override;
  void batchNormBackward(const BatchNorm& norm, const NormGradients& gradients) override;
  void convolve(const Convolution& convolution) override;
  void convolveBackward(const Convolution& convolution, const ConvolutionGradients& gradients) override;
  void pool(const Pooling& pooling) override;
  void poolBackward(const Pooling& pooling, const Tensor& dy, const Tensor& dx) override;
  void attend(const Attention& attention) override;
  void attendBackward(const Attention& attention, const Tensor& dOut, const Tensor& dQkv) override;
  void loss(const Loss& loss) override;
  void sumSquares(const Tensor& values, const Tensor& total) override;
  void beginUpdate(const UpdateRule& rule, const Tensor& lr, const Tensor& state) override;
  void update(const Update& update) override;

 private:
  Convolver& convolver();

  int index_;
  Stream stream_;
  Memory memory_;
  Queue queue_;
  Uploader uploader_;
  Matmul matmul_;
  std::optional<Convolver> convolver_;  // made by the first convolution
  Graphs graphs_;
};

}  // namespace trainyard::backend::cuda
