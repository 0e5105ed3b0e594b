#include "worker/backend/cuda/cuda_backend.h"

#include <stdexcept>

#include "worker/backend/cuda/kernels.h"

namespace trainyard::backend::cuda {
namespace {

int select(int index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    // The runtime reports a missing driver as one that is too old.
    int driver = 0;
    cudaDriverGetVersion(&driver);
    throw std::runtime_error(std::string("CUDA is not available: ") +
                             (driver == 0 ? "no NVIDIA driver was found" : cudaGetErrorString(status)) +
                             "; run where there is a GPU, or use --device cpu");
  }
  if (index >= count) {
    throw std::runtime_error("LOCAL_RANK " + std::to_string(index) + " has no GPU, since this node shows " +
                             std::to_string(count) + "; start one process for each GPU");
  }
  check(cudaSetDevice(index), "opening the GPU");
  return index;
}

}  // namespace

CudaBackend::CudaBackend(int index)
    : index_(select(index)), stream_(makeStream(Priority::Normal)), uploader_(stream()), matmul_(stream()) {}

std::string CudaBackend::name() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index_), "asking for the GPU's name");
  return std::string("cuda, ") + properties.name;
}

Tensor CudaBackend::allocate(DType dtype, std::int64_t rows, std::int64_t cols) {
  Tensor tensor{nullptr, dtype, rows, cols};
  tensor.data = blocks_.emplace_back(allocateOnDevice(tensor.bytes())).get();
  zero(tensor);
  return tensor;
}

void CudaBackend::upload(const void* host, const Tensor& to) { uploader_.upload(host, to.data, to.bytes()); }

void CudaBackend::download(const Tensor& from, void* host) {
  check(cudaMemcpyAsync(host, from.data, from.bytes(), cudaMemcpyDeviceToHost, stream()), "computing");
  check(cudaStreamSynchronize(stream()), "computing");
}

void CudaBackend::zero(const Tensor& tensor) {
  check(cudaMemsetAsync(tensor.data, 0, tensor.bytes(), stream()), "clearing a tensor");
}

void CudaBackend::bytesToUnit(const Tensor& bytes, const Tensor& out) { kernels::bytesToUnit(stream(), bytes, out); }

void CudaBackend::linear(const LinearOperands& values, Activation activation) {
  matmul_.run({.a = values.x,
               .b = values.weight,
               .transposeB = true,
               .out = values.y,
               .bias = values.bias,
               .activation = activation});
}

void CudaBackend::linearBackward(const LinearOperands& values, Activation activation, const LinearOperands& gradients) {
  kernels::biasGradient(stream(), values.y, activation, gradients.y, gradients.bias);
  matmul_.run({.a = gradients.y, .transposeA = true, .b = values.x, .out = gradients.weight});
  if (gradients.x) matmul_.run({.a = gradients.y, .b = values.weight, .out = gradients.x});
}

void CudaBackend::crossEntropy(const Tensor& logits, const Tensor& labels, const Tensor& totals, const Tensor& gradient,
                               float scale) {
  kernels::crossEntropy(stream(), logits, labels, totals, gradient, scale);
}

void CudaBackend::sgd(const SgdStep& step, const Tensor& gradients, const Tensor& weights, const Tensor& velocities) {
  kernels::sgd(stream(), step, gradients, weights, velocities);
}

}  // namespace trainyard::backend::cuda
