#pragma once

#include <string>
#include <vector>

#include "worker/backend/backend.h"
#include "worker/backend/cuda/matmul.h"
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
  void upload(const void* host, const Tensor& to) override;
  void download(const Tensor& from, void* host) override;
  void zero(const Tensor& tensor) override;
  void bytesToUnit(const Tensor& bytes, const Tensor& out) override;
  void linear(const LinearOperands& values, Activation activation) override;
  void linearBackward(const LinearOperands& values, Activation activation, const LinearOperands& gradients) override;
  void crossEntropy(const Tensor& logits, const Tensor& labels, const Tensor& totals, const Tensor& gradient,
                    float scale) override;
  void sgd(const SgdStep& step, const Tensor& gradients, const Tensor& weights, const Tensor& velocities) override;

 private:
  int index_;
  Stream stream_;
  Uploader uploader_;
  Matmul matmul_;
  std::vector<DeviceMemory> blocks_;
};

}  // namespace trainyard::backend::cuda
