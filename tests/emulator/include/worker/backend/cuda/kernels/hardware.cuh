// Takes the place of the worker's file of this name, which says what each function does.
#pragma once

#include <cuda_runtime.h>

#include <cfloat>
#include <cstdint>
#include <type_traits>

#include "tests/emulator/matrices.h"
#include "worker/backend/half.h"

namespace trainyard::backend::cuda::kernels {

constexpr bool kHasMma = true;

template <typename T>
T& shared() {
  static char key;
  return *static_cast<T*>(emulator::sharedMemory(&key, sizeof(T), alignof(T)));
}

inline void* dynamicShared() { return emulator::dynamicSharedMemory(); }

inline float quickExp2(float x) {
  const float result = exp2f(x);
  return result < FLT_MIN ? 0 : result;
}

template <typename T>
std::uint32_t narrowPair(float low, float high) {
  return narrow<T>(low).bits | std::uint32_t{narrow<T>(high).bits} << 16;
}

template <int kBytes>
void copyAsync(void* to, const void* from, bool wanted, const emulator::Site& site = {}) {
  const std::uintptr_t addresses = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
  if (addresses % kBytes != 0 || !emulator::isShared(to)) {
    emulator::fail("a copy is misaligned, or not to shared memory", site);
  }
  emulator::startCopy(to, wanted ? from : nullptr, kBytes);
}

inline void awaitCopies() { emulator::finishCopies(); }

template <bool kTransposed>
void loadMatrices(std::uint32_t (&to)[4], const void* row, const emulator::Site& site = {}) {
  emulator::ldmatrix(to, row, kTransposed, site);
}

template <typename T>
void multiplyAdd(float (&c)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1,
                 const emulator::Site& site = {}) {
  emulator::mma(c, a, {b0, b1}, std::is_same_v<T, BFloat>, site);
}

}  // namespace trainyard::backend::cuda::kernels
