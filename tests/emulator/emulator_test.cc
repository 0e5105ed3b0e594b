// The emulator is worth only the faults that it finds. Each kernel here has one.
#include <gtest/gtest.h>

#include <array>

#include "worker/backend/cuda/cuda_backend.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

constexpr int kThreads = 2 * kWarp;

// The kernel gets a float for each thread, all zeros.
std::array<float, kThreads> run(void (*kernel)(Tensor), const Geometry& geometry = {1, kThreads}) {
  CudaBackend backend(0);
  Memory memory(backend.stream());
  const Tensor x = backend.allocate(DType::F32, 1, kThreads);
  launch({backend.stream(), memory}, kernel, geometry, x);
  std::array<float, kThreads> result;
  backend.download(x, result.data());
  return result;
}

TEST(Emulator, CatchesAWriteBeyondATensor) {
  EXPECT_DEATH(run([](Tensor x) { put(x, threadIdx.x + 1, 1); }), "heap-buffer-overflow");
}

TEST(Emulator, CatchesAWriteBeyondSharedMemory) {
  EXPECT_DEATH(run([](Tensor) { static_cast<float*>(dynamicShared())[threadIdx.x] = 1; }, {1, kThreads, 4 * kWarp}),
               "heap-buffer-overflow");
}

TEST(Emulator, CatchesAMisalignedVector) {
  EXPECT_DEATH(run([](Tensor x) { store<float>(x, 0, load<float>(x, 2)); }), "misaligned address");
}

TEST(Emulator, CatchesABarrierThatSomeThreadsMiss) {
  const auto kernel = [](Tensor) {
    if (threadIdx.x >= kWarp) __syncthreads();
  };
  EXPECT_DEATH(run(kernel), "not all threads of a block");
}

TEST(Emulator, CatchesThreadsAtDifferentBarriers) {
  const auto kernel = [](Tensor) {
    if (threadIdx.x < kWarp) __syncthreads();
    if (threadIdx.x >= kWarp) __syncthreads();
  };
  EXPECT_DEATH(run(kernel), "not all threads of a block");
}

TEST(Emulator, CatchesAShuffleThatALaneMisses) {
  const auto kernel = [](Tensor) {
    if (threadIdx.x != 40) acrossLanes(1, Plus());
  };
  EXPECT_DEATH(run(kernel), "not all lanes of a warp");
}

TEST(Emulator, RefusesABlockThatNoGpuTakes) {
  EXPECT_THROW(run([](Tensor) {}, {1, dim3(64, 17)}), std::runtime_error);
}

template <bool kBarrier>
void reverse(Tensor x) {
  auto& values = shared<float[kThreads]>();
  values[threadIdx.x] = threadIdx.x;
  if (kBarrier) __syncthreads();
  put(x, threadIdx.x, values[kThreads - 1 - threadIdx.x]);
}

TEST(Emulator, ShowsAMissingBarrierAsNaN) {
  const auto right = run(reverse<true>);
  EXPECT_EQ(right.front() - right.back(), kThreads - 1);
  const auto wrong = run(reverse<false>);
  EXPECT_TRUE(std::isnan(wrong.front() - wrong.back()));
}

TEST(Emulator, ShowsACopyThatWasNotAwaitedAsNaN) {
  const auto kernel = [](Tensor x) {
    auto& values = shared<float[2]>();
    values[0] = 1;
    copyAsync<8>(values, x.data, true);
    put(x, 2, values[0]);
    awaitCopies();
    put(x, 3, values[0]);
  };
  const auto result = run(kernel, {1, 1});
  EXPECT_TRUE(std::isnan(result[2]));
  EXPECT_EQ(result[3], 0);
}

}  // namespace
}  // namespace trainyard::backend::cuda::kernels
