// Sums down the columns of a matrix, without atomics: blocks sum slabs of rows, and a second launch sums the slabs.
#pragma once

#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {

// A block: eight threads take one line of memory from each of many rows.
constexpr int kColumnThreads = 8;
constexpr int kRowThreads = kBlock / kColumnThreads;

// More would make the second launch slow.
constexpr int kMostSlabs = 64;
constexpr int kRowsForASlab = 8 * kRowThreads;

template <int kCount>
struct ColumnSums {
  float* of[kCount];
};

template <typename Terms>
__global__ void sumColumnsKernel(Terms terms, std::int64_t rows, std::int64_t cols, ColumnSums<Terms::kSums> out) {
  constexpr int N = Terms::kColumns;
  constexpr int kCols = kColumnThreads * N;
  const std::int64_t firstCol = std::int64_t{blockIdx.x} * kCols;
  Values<N> sums[Terms::kSums] = {};
  if (const std::int64_t col = firstCol + threadIdx.x * N; col < cols) {
#pragma unroll 4
    for (std::int64_t row = blockIdx.y * kRowThreads + threadIdx.y; row < rows; row += gridDim.y * kRowThreads) {
      terms.add(row, col, sums);
    }
  }

  auto& ofThreads = shared<float[Terms::kSums][kRowThreads][kCols + 1]>();
  unrolled<Terms::kSums>(
      [&](int sum) { unrolled<N>([&](int i) { ofThreads[sum][threadIdx.y][threadIdx.x * N + i] = sums[sum][i]; }); });
  __syncthreads();
  const int col = threadIdx.y * kColumnThreads + threadIdx.x;
  if (col >= kCols || firstCol + col >= cols) return;
  unrolled<Terms::kSums>([&](int sum) {
    float& result = out.of[sum][blockIdx.y * cols + firstCol + col];
    float total = 0;
    unrolled<kRowThreads>([&](int row) { total += ofThreads[sum][row][col]; });
    result = gridDim.y == 1 ? result + total : total;
  });
}

// Adds to each of `out`. `terms.add(row, col, sums)` adds Terms::kColumns neighbours to each of Terms::kSums sums.
template <typename Terms>
void sumColumns(const Queue& queue, const Terms& terms, std::int64_t rows, std::int64_t cols,
                const ColumnSums<Terms::kSums>& out) {
  const unsigned slabs = rows < kMostSlabs * kRowsForASlab ? blocksFor(rows, kRowsForASlab) : kMostSlabs;
  const Geometry geometry{dim3(blocksFor(cols, kColumnThreads * Terms::kColumns), slabs),
                          dim3(kColumnThreads, kRowThreads)};
  if (slabs <= 1) return launch(queue, sumColumnsKernel<Terms>, geometry, terms, rows, cols, out);

  static_assert(kMostSlabs <= kRowsForASlab, "summing the slabs must not need scratch again");
  const Tensor scratch = queue.scratch(DType::F32, Terms::kSums, slabs * cols);
  ColumnSums<Terms::kSums> ofSlabs{};
  for (int sum = 0; sum < Terms::kSums; ++sum) ofSlabs.of[sum] = scratch.as<float>() + sum * scratch.cols;
  launch(queue, sumColumnsKernel<Terms>, geometry, terms, rows, cols, ofSlabs);
  for (int sum = 0; sum < Terms::kSums; ++sum) {
    sumRows(queue, {ofSlabs.of[sum], DType::F32, slabs, cols}, {out.of[sum], DType::F32, 1, cols});
  }
}

}  // namespace trainyard::backend::cuda::kernels
