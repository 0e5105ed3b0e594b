// What nvcc gives a kernel, for a C++ compiler.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <utility>

#include "tests/emulator/block.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a < b ? b : a; }

// No other thread runs meanwhile.
inline float atomicAdd(float* target, float value) { return std::exchange(*target, *target + value); }

inline void __syncthreads(const trainyard::emulator::Site& site = {}) { trainyard::emulator::meetBlock(site); }

inline void __syncwarp(const trainyard::emulator::Site& site = {}) {
  trainyard::emulator::meetWarp([](const trainyard::emulator::Lanes&) {}, nullptr, site);
}

template <typename V>
V __shfl_xor_sync(unsigned members, V value, int distance, const trainyard::emulator::Site& site = {}) {
  using namespace trainyard::emulator;
  if (members != 0xFFFFFFFF || distance < 0 || distance >= kLanes) fail("a shuffle is not within the whole warp", site);
  struct Shuffle {
    V given;
    int distance;
    V received;
  } own{value, distance};
  const auto step = [](const Lanes& lanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      auto& shuffle = *static_cast<Shuffle*>(lanes[lane]);
      shuffle.received = static_cast<Shuffle*>(lanes[lane ^ shuffle.distance])->given;
    }
  };
  meetWarp(step, &own, site);
  return own.received;
}

namespace trainyard::emulator {

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, std::function<void()> call);
cudaError_t allowDynamicShared(const void* kernel, int bytes);

}  // namespace trainyard::emulator

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return trainyard::emulator::launch(*config, reinterpret_cast<const void*>(kernel), [=] { kernel(arguments...); });
}

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute, int value) {
  return trainyard::emulator::allowDynamicShared(reinterpret_cast<const void*>(kernel), value);
}

struct cudaFuncAttributes {
  int ptxVersion;
};

template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel*) {
  attributes->ptxVersion = 80;
  return cudaSuccess;
}
