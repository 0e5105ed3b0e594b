#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

__device__ std::int64_t rowInTable(const Tensor& indices, std::int64_t row) {
  return elements<std::int32_t>(indices)[row % countOf(indices)];
}

template <typename T>
__global__ void lookUpKernel(Lookup lookup) {
  constexpr int N = kWidth<T>;
  const std::int64_t row = itemOfTeam();
  const std::int64_t cols = lookup.out.cols;
  if (row >= lookup.out.rows) return;
  const std::int64_t source = rowInTable(lookup.indices, row);
  for (std::int64_t col = threadIdx.x * N; col < cols; col += kWarp * N) {
    const Values<N> added = loadOptional<T>(lookup.addend, row * cols + col);
    Values<N> values = load<Any, N>(lookup.table, source * cols + col);
    unrolled<N>([&](int i) { values[i] += added[i]; });
    store<T>(lookup.out, row * cols + col, values);
  }
}

// One element for each lane, so that a warp's atomics fall into one line of memory.
__global__ void lookUpBackwardKernel(Tensor indices, Tensor dy, float* dTable) {
  const std::int64_t row = itemOfTeam();
  if (row >= dy.rows) return;
  float* target = dTable + rowInTable(indices, row) * dy.cols;
  for (std::int64_t col = threadIdx.x; col < dy.cols; col += kWarp) {
    atomicAdd(target + col, get(dy, row * dy.cols + col));
  }
}

}  // namespace

void lookUp(const Queue& queue, const Lookup& lookup) {
  withType(lookup.out.cols, {lookup.out, lookup.table, lookup.addend},
           [&](auto type) { launch(queue, lookUpKernel<decltype(type)>, warpForEach(lookup.out.rows), lookup); });
}

void lookUpBackward(const Queue& queue, const Tensor& indices, const Tensor& dy, const Tensor& dTable) {
  launch(queue, lookUpBackwardKernel, warpForEach(dy.rows), indices, dy, dTable.as<float>());
}

}  // namespace trainyard::backend::cuda::kernels
