// Starting threads, and combining what they found.
#pragma once

#include "worker/backend/cuda/kernels/hardware.cuh"
#include "worker/backend/cuda/queue.h"

namespace trainyard::backend::cuda::kernels {

constexpr int kWarp = 32;
constexpr int kBlock = 256;  // where nothing speaks for another size
constexpr int kLargestBlock = 1024;

struct Geometry {
  dim3 blocks;
  dim3 threads;
  std::size_t sharedBytes = 0;  // for dynamicShared()
};

inline unsigned blocksFor(std::int64_t items, std::int64_t perBlock) {
  return static_cast<unsigned>((items + perBlock - 1) / perBlock);
}

inline Geometry threadForEach(std::int64_t items) { return {blocksFor(items, kBlock), kBlock}; }

__device__ inline std::int64_t itemOfThread() { return std::int64_t{blockIdx.x} * kBlock + threadIdx.x; }

// A team is the threads of a block that share threadIdx.y. It is a warp, or else the whole block.
inline Geometry warpForEach(std::int64_t items) {
  return {blocksFor(items, kBlock / kWarp), dim3(kWarp, kBlock / kWarp)};
}

inline Geometry teamForEach(std::int64_t items, std::int64_t loadsForEach) {
  if (loadsForEach <= 8 * kWarp) return warpForEach(items);
  return {blocksFor(items, 1), loadsForEach <= 8 * kBlock ? kBlock : kLargestBlock};
}

__device__ inline std::int64_t itemOfTeam() { return std::int64_t{blockIdx.x} * blockDim.y + threadIdx.y; }

template <typename... Parameters, typename... Arguments>
void launch(const Queue& queue, void (*kernel)(Parameters...), const Geometry& geometry,
            const Arguments&... arguments) {
  if (geometry.blocks.x == 0 || geometry.blocks.y == 0) return;
  if (geometry.sharedBytes > 0) {
    const auto bytes = static_cast<int>(geometry.sharedBytes);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "starting a kernel");
  }
  const cudaLaunchConfig_t config{geometry.blocks, geometry.threads, geometry.sharedBytes, queue.stream};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "starting a kernel");
}

struct Plus {
  template <typename V>
  __device__ V operator()(V a, V b) const {
    return a + b;
  }
};

struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Over each group of kLanes neighbours, which all get the result. The whole warp must call.
template <int kLanes = kWarp, typename V, typename Combine>
__device__ __forceinline__ V acrossLanes(V value, Combine combine) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(0xFFFFFFFF, value, distance));
  }
  return value;
}

template <typename V, typename Combine>
__device__ __forceinline__ V acrossTeam(V value, Combine combine, V neutral) {
  value = acrossLanes(value, combine);
  if (blockDim.x == kWarp) return value;
  auto& ofWarps = shared<V[kLargestBlock / kWarp]>();
  const unsigned lane = threadIdx.x % kWarp;
  __syncthreads();  // the call before may still be reading
  if (lane == 0) ofWarps[threadIdx.x / kWarp] = value;
  __syncthreads();
  return acrossLanes(lane < blockDim.x / kWarp ? ofWarps[lane] : neutral, combine);
}

template <typename V>
__device__ __forceinline__ V teamSum(V value) {
  return acrossTeam(value, Plus(), V{0});
}

}  // namespace trainyard::backend::cuda::kernels
