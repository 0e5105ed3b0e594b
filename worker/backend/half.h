// The two 16-bit floating-point types, for the CPU's loops and the GPU's kernels alike.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define TRAINYARD_ELEMENTWISE __host__ __device__ inline
#else
#define TRAINYARD_ELEMENTWISE inline
#endif

namespace trainyard::backend {

struct Half {
  std::uint16_t bits;
};

struct BFloat {
  std::uint16_t bits;
};

template <typename To, typename From>
TRAINYARD_ELEMENTWISE To bitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

TRAINYARD_ELEMENTWISE float widen(float x) { return x; }

TRAINYARD_ELEMENTWISE float widen(BFloat x) { return bitCast<float>(std::uint32_t{x.bits} << 16); }

TRAINYARD_ELEMENTWISE float widen(Half x) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(x.bits));
#else
  const std::uint32_t magnitude = x.bits & 0x7FFFU;
  const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
  const std::uint32_t rebiased = (magnitude << 13) + ((magnitude >= 0x7C00 ? 224U : 112U) << 23);
  return bitCast<float>((magnitude < 0x400 ? bitCast<std::uint32_t>(subnormal) : rebiased) | (x.bits & 0x8000U) << 16);
#endif
}

// To the nearest value, and to the even one at a tie.
template <typename T>
TRAINYARD_ELEMENTWISE T narrow(float x);

template <>
TRAINYARD_ELEMENTWISE float narrow<float>(float x) {
  return x;
}

template <>
TRAINYARD_ELEMENTWISE BFloat narrow<BFloat>(float x) {
#ifdef __CUDA_ARCH__
  return {__bfloat16_as_ushort(__float2bfloat16_rn(x))};
#else
  const auto bits = bitCast<std::uint32_t>(x);
  const bool nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return {static_cast<std::uint16_t>(nan ? 0x7FFFU : (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16)};
#endif
}

template <>
TRAINYARD_ELEMENTWISE Half narrow<Half>(float x) {
#ifdef __CUDA_ARCH__
  return {__half_as_ushort(__float2half_rn(x))};
#else
  const auto bits = bitCast<std::uint32_t>(x);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  // Floats just above one half are as far apart as subnormal halves, so this addition does the rounding.
  const std::uint32_t subnormal = bitCast<std::uint32_t>(bitCast<float>(magnitude) + 0.5F) & 0x7FFU;
  const std::uint32_t normal = (magnitude - (112U << 23) + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
  const std::uint32_t beyond = magnitude > 0x7F800000U ? 0x7FFFU : 0x7C00U;
  const std::uint32_t result = magnitude < 113U << 23 ? subnormal : magnitude < 143U << 23 ? normal : beyond;
  return {static_cast<std::uint16_t>(result | (bits >> 16 & 0x8000U))};
#endif
}

}  // namespace trainyard::backend
