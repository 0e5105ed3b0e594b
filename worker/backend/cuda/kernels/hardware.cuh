// All that the kernels need beyond C++ and CUDA's built-in names. tests/emulator has its own version of this file, and
// compiles the others as they are.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "worker/backend/half.h"

#if __CUDA_ARCH__ >= 800
#define TRAINYARD_SM80_ASM(...) asm volatile(__VA_ARGS__)
#else
#define TRAINYARD_SM80_ASM(...) __trap()
#endif

namespace trainyard::backend::cuda::kernels {

// Whether this is being compiled for a GPU that has copyAsync(), loadMatrices() and multiplyAdd().
#if __CUDA_ARCH__ >= 800
constexpr bool kHasMma = true;
#else
constexpr bool kHasMma = false;
#endif

// The block's one object of this type. It starts with any content.
template <typename T>
__device__ __forceinline__ T& shared() {
  __shared__ T object;
  return object;
}

// The bytes that the launch asked for.
__device__ __forceinline__ void* dynamicShared() {
  extern __shared__ uint4 dynamicBytes[];
  return dynamicBytes;
}

// Good to two units in the last place.
__device__ __forceinline__ float quickExp2(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

// narrow() for two values in one instruction.
template <typename T>
__device__ __forceinline__ std::uint32_t narrowPair(float low, float high) {
  if constexpr (std::is_same_v<T, Half>) {
    return bitCast<std::uint32_t>(static_cast<__half2_raw>(__floats2half2_rn(low, high)));
  } else {
    return bitCast<std::uint32_t>(static_cast<__nv_bfloat162_raw>(__floats2bfloat162_rn(low, high)));
  }
}

__device__ __forceinline__ std::uint32_t sharedAddress(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// Starts to copy 8 or 16 aligned bytes to shared memory. Unless `wanted`, they are zeros and nothing is read.
template <int kBytes>
__device__ __forceinline__ void copyAsync(void* to, const void* from, bool wanted) {
  if constexpr (kBytes == 16) {
    TRAINYARD_SM80_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                       :
                       : "r"(sharedAddress(to)), "l"(from), "r"(wanted ? 16 : 0)
                       : "memory");
  } else {
    static_assert(kBytes == 8);
    TRAINYARD_SM80_ASM("cp.async.ca.shared.global [%0], [%1], 8, %2;"
                       :
                       : "r"(sharedAddress(to)), "l"(from), "r"(wanted ? 8 : 0)
                       : "memory");
  }
}

// Only the calling thread's.
__device__ __forceinline__ void awaitCopies() { TRAINYARD_SM80_ASM("cp.async.wait_all;" : : : "memory"); }

// The warp reads four 8 × 8 matrices of 16-bit values from shared memory. Each lane names one row.
template <bool kTransposed>
__device__ __forceinline__ void loadMatrices(std::uint32_t (&to)[4], const void* row) {
  if constexpr (kTransposed) {
    TRAINYARD_SM80_ASM("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                       : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                       : "r"(sharedAddress(row)));
  } else {
    TRAINYARD_SM80_ASM("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                       : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                       : "r"(sharedAddress(row)));
  }
}

// The warp adds a (16 × 16) times b (16 × 8) to c.
template <typename T>
__device__ __forceinline__ void multiplyAdd(float (&c)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                                            std::uint32_t b1) {
  if constexpr (std::is_same_v<T, Half>) {
    TRAINYARD_SM80_ASM(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  } else {
    TRAINYARD_SM80_ASM(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  }
}

}  // namespace trainyard::backend::cuda::kernels
