#include "worker/backend/cuda/kernels.h"
#include "worker/backend/cuda/runtime.h"

namespace trainyard::backend::cuda::kernels {
namespace {

constexpr int kThreads = 256;
constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;

// A block of the bias gradient. Eight floats are one sector of memory, and narrow blocks are many enough to spread.
constexpr int kBiasCols = 8;
constexpr int kBiasRows = 64;

constexpr int kLossRows = kThreads / kWarp;  // a warp for each

unsigned blocksFor(std::int64_t items, int perBlock) {
  return static_cast<unsigned>((items + perBlock - 1) / perBlock);
}

__device__ std::int64_t elementIndex() { return std::int64_t{blockIdx.x} * kThreads + threadIdx.x; }

__global__ void bytesToUnitKernel(const std::uint8_t* bytes, float* out, std::int64_t size) {
  if (const std::int64_t i = elementIndex(); i < size) out[i] = byteToUnit(bytes[i]);
}

// Sums in a fixed order, without atomics, so that a run can be repeated.
__global__ void biasGradientKernel(const float* __restrict__ y, Activation activation, float* __restrict__ dy,
                                   float* __restrict__ dBias, std::int64_t rows, std::int64_t cols) {
  __shared__ float sums[kBiasRows][kBiasCols];
  const std::int64_t col = std::int64_t{blockIdx.x} * kBiasCols + threadIdx.x;
  float sum = 0;
  if (col < cols) {
#pragma unroll 4
    for (std::int64_t row = threadIdx.y; row < rows; row += kBiasRows) {
      const std::int64_t i = row * cols + col;
      float gradient = dy[i];
      if (activation == Activation::Relu) dy[i] = gradient = reluGradient(y[i], gradient);
      sum += gradient;
    }
  }
  sums[threadIdx.y][threadIdx.x] = sum;
  for (unsigned half = kBiasRows / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.y < half) sums[threadIdx.y][threadIdx.x] += sums[threadIdx.y + half][threadIdx.x];
  }
  if (threadIdx.y == 0 && col < cols) dBias[col] = sums[0][threadIdx.x];
}

struct Best {
  float value;
  int index;
};

// The first of the largest, as in torch.argmax. Every lane gets it.
__device__ Best warpArgmax(const float* row, int classes, int lane) {
  Best best{row[0], 0};
  for (int i = lane; i < classes; i += kWarp) {
    if (row[i] > best.value) best = {row[i], i};
  }
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    const Best other{__shfl_xor_sync(kWholeWarp, best.value, distance),
                     __shfl_xor_sync(kWholeWarp, best.index, distance)};
    if (other.value > best.value || (other.value == best.value && other.index < best.index)) best = other;
  }
  return best;
}

__device__ Totals warpCrossEntropy(const float* row, int classes, int label, float* gradient, float scale, int lane) {
  if (label == kIgnoredLabel) {
    for (int i = lane; gradient && i < classes; i += kWarp) gradient[i] = 0;
    return {};
  }
  const Best best = warpArgmax(row, classes, lane);
  float sum = 0;
  for (int i = lane; i < classes; i += kWarp) sum += expf(row[i] - best.value);
  for (int distance = kWarp / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(kWholeWarp, sum, distance);
  for (int i = lane; gradient && i < classes; i += kWarp) {
    gradient[i] = crossEntropyGradient(expf(row[i] - best.value) / sum, i == label, scale);
  }
  return {logf(sum) - (row[label] - best.value), best.index == label ? 1.0 : 0.0, 1};
}

__global__ void crossEntropyKernel(const float* logits, const std::int32_t* labels, std::int64_t rows, int classes,
                                   double* totals, float* gradient, float scale) {
  __shared__ double results[kLossRows][kTotalsSize];
  const int warp = threadIdx.x / kWarp;
  const int lane = threadIdx.x % kWarp;
  const std::int64_t row = std::int64_t{blockIdx.x} * kLossRows + warp;
  Totals result;
  if (row < rows) {
    result = warpCrossEntropy(logits + row * classes, classes, labels[row],
                              gradient ? gradient + row * classes : nullptr, scale, lane);
  }
  if (lane == 0) memcpy(results[warp], &result, sizeof result);
  __syncthreads();
  if (threadIdx.x < kTotalsSize) {
    double sum = 0;
    for (int i = 0; i < kLossRows; ++i) sum += results[i][threadIdx.x];
    atomicAdd(&totals[threadIdx.x], sum);
  }
}

__global__ void sgdKernel(SgdStep step, const float* __restrict__ gradients, float* __restrict__ weights,
                          float* __restrict__ velocities, std::int64_t size) {
  if (const std::int64_t i = elementIndex(); i < size) sgdUpdate(step, gradients[i], weights[i], velocities[i]);
}

}  // namespace

void bytesToUnit(cudaStream_t stream, const Tensor& bytes, const Tensor& out) {
  bytesToUnitKernel<<<blocksFor(bytes.size(), kThreads), kThreads, 0, stream>>>(bytes.as<std::uint8_t>(),
                                                                                out.as<float>(), bytes.size());
  check(cudaGetLastError(), "converting a batch");
}

void biasGradient(cudaStream_t stream, const Tensor& y, Activation activation, const Tensor& dy, const Tensor& dBias) {
  biasGradientKernel<<<blocksFor(y.cols, kBiasCols), dim3(kBiasCols, kBiasRows), 0, stream>>>(
      y.as<float>(), activation, dy.as<float>(), dBias.as<float>(), y.rows, y.cols);
  check(cudaGetLastError(), "computing a bias gradient");
}

void crossEntropy(cudaStream_t stream, const Tensor& logits, const Tensor& labels, const Tensor& totals,
                  const Tensor& gradient, float scale) {
  crossEntropyKernel<<<blocksFor(logits.rows, kLossRows), kThreads, 0, stream>>>(
      logits.as<float>(), labels.as<std::int32_t>(), logits.rows, static_cast<int>(logits.cols), totals.as<double>(),
      gradient.as<float>(), scale);
  check(cudaGetLastError(), "computing the loss");
}

void sgd(cudaStream_t stream, const SgdStep& step, const Tensor& gradients, const Tensor& weights,
         const Tensor& velocities) {
  sgdKernel<<<blocksFor(weights.size(), kThreads), kThreads, 0, stream>>>(
      step, gradients.as<float>(), weights.as<float>(), velocities.as<float>(), weights.size());
  check(cudaGetLastError(), "updating the weights");
}

}  // namespace trainyard::backend::cuda::kernels
