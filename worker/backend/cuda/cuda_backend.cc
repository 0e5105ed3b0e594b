#include "worker/backend/cuda/cuda_backend.h"

#include <stdexcept>

#include "worker/backend/cuda/kernels/kernels.h"

namespace trainyard::backend::cuda {
namespace {

int select(int index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    // The runtime reports a missing driver as one that is too old.
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver != 0 && status == cudaErrorInsufficientDriver) {
      throw std::runtime_error("the node's NVIDIA driver is for CUDA " + std::to_string(driver / 1000) +
                               ", and this worker for CUDA " + std::to_string(CUDART_VERSION / 1000) +
                               "; update the driver, or build the worker with that CUDA");
    }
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
    : index_(select(index)),
      stream_(makeStream(Priority::Normal)),
      memory_(stream()),
      queue_{stream(), memory_},
      uploader_(stream()),
      matmul_(queue_),
      graphs_(stream()) {}

std::string CudaBackend::name() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index_), "asking for the GPU's name");
  return std::string("cuda, ") + properties.name;
}

Tensor CudaBackend::allocate(DType dtype, std::int64_t rows, std::int64_t cols) {
  Tensor tensor{nullptr, dtype, rows, cols};
  tensor.data = memory_.allocateZeros(tensor.bytes());
  return tensor;
}

std::optional<std::size_t> CudaBackend::deviceBytes() const { return memory_.bytes(); }

void CudaBackend::upload(const void* host, const Tensor& to) { uploader_.upload(host, to.data, to.bytes()); }

void CudaBackend::download(const Tensor& from, void* host) {
  check(cudaMemcpyAsync(host, from.data, from.bytes(), cudaMemcpyDeviceToHost, stream()), "computing");
  check(cudaStreamSynchronize(stream()), "computing");
}

void CudaBackend::zero(const Tensor& tensor) {
  if (tensor.size() > 0) check(cudaMemsetAsync(tensor.data, 0, tensor.bytes(), stream()), "clearing a tensor");
}

void CudaBackend::replayable(const std::vector<std::int64_t>& key, const std::function<void()>& work) {
  graphs_.run(key, work);
}

void CudaBackend::convert(const Tensor& from, const Tensor& to) { kernels::convert(queue_, from, to); }

void CudaBackend::dropAndAdd(const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out) {
  kernels::dropAndAdd(queue_, x, dropout, addend, out);
}

void CudaBackend::activate(Activation kind, const Tensor& x, const Tensor& y) { kernels::activate(queue_, kind, x, y); }

void CudaBackend::activateBackward(Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx) {
  kernels::activateBackward(queue_, kind, x, dy, dx);
}

void CudaBackend::multiply(const Product& product) {
  if (!matmul_.tryToRun(product)) kernels::multiply(queue_, product);
}

void CudaBackend::multiplySparse(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out) {
  kernels::multiplySparse(queue_, matrix, x, bias, out);
}

void CudaBackend::sumRows(const Tensor& x, const Tensor& sums) { kernels::sumRows(queue_, x, sums); }

void CudaBackend::lookUp(const Lookup& lookup) { kernels::lookUp(queue_, lookup); }

void CudaBackend::lookUpBackward(const Tensor& indices, const Tensor& dy, const Tensor& dTable) {
  kernels::lookUpBackward(queue_, indices, dy, dTable);
}

void CudaBackend::layerNorm(const LayerNorm& norm) { kernels::layerNorm(queue_, norm); }

void CudaBackend::layerNormBackward(const LayerNorm& norm, const NormGradients& gradients) {
  kernels::layerNormBackward(queue_, norm, gradients);
}

void CudaBackend::batchNorm(const BatchNorm& norm) { kernels::batchNorm(queue_, norm); }

void CudaBackend::batchNormBackward(const BatchNorm& norm, const NormGradients& gradients) {
  kernels::batchNormBackward(queue_, norm, gradients);
}

void CudaBackend::convolve(const Convolution& convolution) { convolver().forward(convolution); }

void CudaBackend::convolveBackward(const Convolution& convolution, const ConvolutionGradients& gradients) {
  convolver().backward(convolution, gradients);
}

void CudaBackend::pool(const Pooling& pooling) { kernels::pool(queue_, pooling); }

void CudaBackend::poolBackward(const Pooling& pooling, const Tensor& dy, const Tensor& dx) {
  kernels::poolBackward(queue_, pooling, dy, dx);
}

void CudaBackend::attend(const Attention& attention) { kernels::attend(queue_, attention); }

void CudaBackend::attendBackward(const Attention& attention, const Tensor& dOut, const Tensor& dQkv) {
  kernels::attendBackward(queue_, attention, dOut, dQkv);
}

void CudaBackend::loss(const Loss& loss) { kernels::loss(queue_, loss); }

void CudaBackend::sumSquares(const Tensor& values, const Tensor& total) { kernels::sumSquares(queue_, values, total); }

void CudaBackend::beginUpdate(const UpdateRule& rule, const Tensor& lr, const Tensor& state) {
  kernels::beginUpdate(queue_, rule, lr, state);
}

void CudaBackend::update(const Update& update) { kernels::update(queue_, update); }

Convolver& CudaBackend::convolver() { return convolver_ ? *convolver_ : convolver_.emplace(queue_); }

}  // namespace trainyard::backend::cuda
