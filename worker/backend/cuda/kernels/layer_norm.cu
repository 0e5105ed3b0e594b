// A team takes a row. It goes over it more than once, which the cache serves.
#include "worker/backend/cuda/kernels/columns.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

template <typename T>
__global__ void __launch_bounds__(kLargestBlock) layerNormKernel(LayerNorm norm) {
  constexpr int N = kWidth<T>;
  const std::int64_t row = itemOfTeam();
  if (row >= norm.x.rows) return;
  const int cols = static_cast<int>(norm.x.cols);
  const std::int64_t start = row * cols;

  float sum = 0;
#pragma unroll 1
  for (int col = threadIdx.x * N; col < cols; col += blockDim.x * N) {
    const Values<N> x = load<T>(norm.x, start + col);
    unrolled<N>([&](int i) { sum += x[i]; });
  }
  const float mean = teamSum(sum) / cols;

  float squares = 0;
#pragma unroll 1
  for (int col = threadIdx.x * N; col < cols; col += blockDim.x * N) {
    const Values<N> x = load<T>(norm.x, start + col);
    unrolled<N>([&](int i) { squares += (x[i] - mean) * (x[i] - mean); });
  }
  const float scale = 1 / sqrtf(teamSum(squares) / cols + norm.eps);
  if (threadIdx.x == 0) store<float>(norm.statistics, 2 * row, Values<2>{{mean, scale}});

#pragma unroll 1
  for (int col = threadIdx.x * N; col < cols; col += blockDim.x * N) {
    Values<N> x = load<T>(norm.x, start + col);
    const Values<N> weight = load<float, N>(norm.weight, col);
    const Values<N> bias = load<float, N>(norm.bias, col);
    unrolled<N>([&](int i) { x[i] = (x[i] - mean) * scale * weight[i] + bias[i]; });
    store<T>(norm.y, start + col, x);
  }
}

template <typename T>
__device__ __forceinline__ Values<kWidth<T>> loadNormalized(const Tensor& x, std::int64_t at,
                                                            const Values<2>& statistics) {
  Values<kWidth<T>> values = load<T>(x, at);
  unrolled<kWidth<T>>([&](int i) { values[i] = (values[i] - statistics[0]) * statistics[1]; });
  return values;
}

template <typename T>
__global__ void __launch_bounds__(kLargestBlock) inputGradientKernel(LayerNorm norm, NormGradients gradients) {
  constexpr int N = kWidth<T>;
  const std::int64_t row = itemOfTeam();
  if (row >= norm.x.rows) return;
  const int cols = static_cast<int>(norm.x.cols);
  const std::int64_t start = row * cols;
  const Values<2> statistics = load<float, 2>(norm.statistics, 2 * row);

  float sum = 0;
  float alongX = 0;
#pragma unroll 1
  for (int col = threadIdx.x * N; col < cols; col += blockDim.x * N) {
    const Values<N> x = loadNormalized<T>(norm.x, start + col, statistics);
    const Values<N> dy = load<T>(gradients.y, start + col);
    const Values<N> weight = load<float, N>(norm.weight, col);
    unrolled<N>([&](int i) {
      sum += dy[i] * weight[i];
      alongX += dy[i] * weight[i] * x[i];
    });
  }
  const float mean = teamSum(sum) / cols;
  const float meanAlongX = teamSum(alongX) / cols;

#pragma unroll 1
  for (int col = threadIdx.x * N; col < cols; col += blockDim.x * N) {
    Values<N> dx = loadOptional<T>(gradients.addend, start + col);
    const Values<N> x = loadNormalized<T>(norm.x, start + col, statistics);
    const Values<N> dy = load<T>(gradients.y, start + col);
    const Values<N> weight = load<float, N>(norm.weight, col);
    unrolled<N>([&](int i) { dx[i] += (dy[i] * weight[i] - mean - x[i] * meanAlongX) * statistics[1]; });
    store<T>(gradients.x, start + col, dx);
  }
}

// Of the weight and of the bias.
template <typename T>
struct ParameterGradients {
  static constexpr int kColumns = kWidth<T>;
  static constexpr int kSums = 2;
  Tensor x;
  Tensor statistics;
  Tensor dy;

  __device__ void add(std::int64_t row, std::int64_t col, Values<kColumns> (&sums)[kSums]) const {
    const Values<kColumns> normalized = loadNormalized<T>(x, row * x.cols + col, load<float, 2>(statistics, 2 * row));
    const Values<kColumns> gradient = load<T>(dy, row * x.cols + col);
    unrolled<kColumns>([&](int i) {
      sums[0][i] += gradient[i] * normalized[i];
      sums[1][i] += gradient[i];
    });
  }
};

}  // namespace

void layerNorm(const Queue& queue, const LayerNorm& norm) {
  withType(norm.x.cols, {norm.x, norm.weight, norm.bias, norm.y}, [&](auto type) {
    using T = decltype(type);
    launch(queue, layerNormKernel<T>, teamForEach(norm.x.rows, norm.x.cols / kWidth<T>), norm);
  });
}

void layerNormBackward(const Queue& queue, const LayerNorm& norm, const NormGradients& gradients) {
  withType(norm.x.cols, {norm.x, norm.weight, gradients.y, gradients.addend, gradients.x}, [&](auto type) {
    using T = decltype(type);
    sumColumns(queue, ParameterGradients<T>{norm.x, norm.statistics, gradients.y}, norm.x.rows, norm.x.cols,
               {{gradients.weight.as<float>(), gradients.bias.as<float>()}});
    launch(queue, inputGradientKernel<T>, teamForEach(norm.x.rows, norm.x.cols / kWidth<T>), norm, gradients);
  });
}

}  // namespace trainyard::backend::cuda::kernels
