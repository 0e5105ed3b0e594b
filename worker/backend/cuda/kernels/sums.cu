#include "worker/backend/cuda/kernels/columns.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

// The same on every GPU, and so is the order of the sum.
constexpr unsigned kMostSquareBlocks = 1024;

template <typename T>
struct Rows {
  static constexpr int kColumns = kWidth<T>;
  static constexpr int kSums = 1;
  Tensor x;

  __device__ void add(std::int64_t row, std::int64_t col, Values<kColumns> (&sums)[kSums]) const {
    const Values<kColumns> values = load<T>(x, row * x.cols + col);
    unrolled<kColumns>([&](int i) { sums[0][i] += values[i]; });
  }
};

// In double precision, where the square of no float overflows.
template <int N>
__global__ void sumSquaresKernel(Tensor values, double* ofBlocks) {
  double sum = 0;
#pragma unroll 4
  for (std::int64_t at = itemOfThread() * N; at < countOf(values); at += gridDim.x * kBlock * N) {
    const Values<N> x = load<float, N>(values, at);
    unrolled<N>([&](int i) { sum += static_cast<double>(x[i]) * x[i]; });
  }
  sum = teamSum(sum);
  if (threadIdx.x == 0) ofBlocks[blockIdx.x] = sum;
}

__global__ void sumDoublesKernel(Tensor x, double* sums) {
  const std::int64_t col = itemOfTeam();
  if (col >= x.cols) return;
  double sum = 0;
  for (std::int64_t row = threadIdx.x; row < x.rows; row += blockDim.x) sum += elements<double>(x)[row * x.cols + col];
  sum = teamSum(sum);
  if (threadIdx.x == 0) sums[col] += sum;
}

}  // namespace

void sumRows(const Queue& queue, const Tensor& x, const Tensor& sums) {
  withType(x.cols, {x},
           [&](auto type) { sumColumns(queue, Rows<decltype(type)>{x}, x.rows, x.cols, {{sums.as<float>()}}); });
}

void sumSquares(const Queue& queue, const Tensor& values, const Tensor& total) {
  constexpr int N = kWidth<float>;
  const unsigned wanted = blocksFor(values.size(), 4 * kBlock * N);
  const unsigned blocks = wanted < kMostSquareBlocks ? wanted : kMostSquareBlocks;
  const Tensor ofBlocks = queue.scratch(DType::F64, blocks, 1);
  launch(queue, fitsWidth(N, values.size(), {values}) ? sumSquaresKernel<N> : sumSquaresKernel<1>, {blocks, kBlock},
         values, ofBlocks.as<double>());
  sumRowsOfDoubles(queue, ofBlocks, total);
}

void sumRowsOfDoubles(const Queue& queue, const Tensor& x, const Tensor& sums) {
  launch(queue, sumDoublesKernel, teamForEach(x.cols, x.rows), x, sums.as<double>());
}

}  // namespace trainyard::backend::cuda::kernels
