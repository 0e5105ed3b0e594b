#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

constexpr int kTile = 16;

struct Tiles {
  float a[kTile][kTile];
  float b[kTile][kTile];
};

// Zero outside the matrix.
__device__ float entry(const Tensor& matrix, bool transposed, std::int64_t row, std::int64_t col) {
  const std::int64_t storedRow = transposed ? col : row;
  const std::int64_t storedCol = transposed ? row : col;
  return storedRow < matrix.rows && storedCol < matrix.cols ? get(matrix, storedRow * matrix.cols + storedCol) : 0;
}

__global__ void multiplyKernel(Product product, unsigned tilesInARow) {
  Tiles& tiles = shared<Tiles>();
  const std::int64_t row = std::int64_t{blockIdx.x / tilesInARow} * kTile + threadIdx.y;
  const std::int64_t col = std::int64_t{blockIdx.x % tilesInARow} * kTile + threadIdx.x;
  const std::int64_t depth = product.transposeA ? product.a.rows : product.a.cols;
  float sum = 0;
  for (std::int64_t done = 0; done < depth; done += kTile) {
    tiles.a[threadIdx.y][threadIdx.x] = entry(product.a, product.transposeA, row, done + threadIdx.x);
    tiles.b[threadIdx.y][threadIdx.x] = entry(product.b, product.transposeB, done + threadIdx.y, col);
    __syncthreads();
    unrolled<kTile>([&](int k) { sum += tiles.a[threadIdx.y][k] * tiles.b[k][threadIdx.x]; });
    __syncthreads();
  }
  if (row >= product.out.rows || col >= product.out.cols) return;
  const std::int64_t at = row * product.out.cols + col;
  sum += loadOptional<Any>(product.bias, col)[0] + loadOptional<Any>(product.addend, at)[0];
  put(product.out, at, product.relu ? activated(Activation::Relu, sum) : sum);
}

template <typename T>
__global__ void multiplySparseKernel(SparseMatrix matrix, Tensor x, Tensor bias, Tensor out) {
  constexpr int N = kWidth<T>;
  const std::int64_t at = itemOfThread() * N;
  if (at >= countOf(out)) return;
  const std::int64_t row = at / out.cols;
  const std::int64_t col = at % out.cols;
  const auto* starts = elements<std::int32_t>(matrix.rowStarts);
  Values<N> sums = loadOptional<float, N>(bias, col);
#pragma unroll 2
  for (int entry = starts[row]; entry < starts[row + 1]; ++entry) {
    const float weight = elements<float>(matrix.values)[entry];
    const Values<N> values = load<T>(x, elements<std::int32_t>(matrix.columns)[entry] * x.cols + col);
    unrolled<N>([&](int i) { sums[i] += weight * values[i]; });
  }
  store<T>(out, at, sums);
}

}  // namespace

void multiply(const Queue& queue, const Product& product) {
  const unsigned tilesInARow = blocksFor(product.out.cols, kTile);
  launch(queue, multiplyKernel, {blocksFor(product.out.rows, kTile) * tilesInARow, dim3(kTile, kTile)}, product,
         tilesInARow);
}

void multiplySparse(const Queue& queue, const SparseMatrix& matrix, const Tensor& x, const Tensor& bias,
                    const Tensor& out) {
  withType(x.cols, {x, bias, out}, [&](auto type) {
    using T = decltype(type);
    launch(queue, multiplySparseKernel<T>, threadForEach(out.size() / kWidth<T>), matrix, x, bias, out);
  });
}

}  // namespace trainyard::backend::cuda::kernels
