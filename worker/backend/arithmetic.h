// What each operation does to one element. The CPU's loops and the GPU's kernels both compile this.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "worker/backend/half.h"

namespace trainyard::backend {

enum class Activation { None, Relu, Gelu, GeluTanh, Silu, Sigmoid, Tanh };

// A row with this label counts for nothing.
constexpr std::int32_t kIgnoredLabel = -1;

// Sums over the rows that a loss has seen. On a backend this is a tensor of kTotalsSize doubles.
struct Totals {
  double loss = 0;
  double correct = 0;
  double count = 0;
};
constexpr std::int64_t kTotalsSize = sizeof(Totals) / sizeof(double);

TRAINYARD_ELEMENTWISE float byteToUnit(std::uint8_t byte) { return static_cast<float>(byte) / 255.0F; }

// A dead unit's velocity decays into denormals and stays there, and many processors compute with those very slowly.
TRAINYARD_ELEMENTWISE float flushDenormal(float x) { return fabsf(x) < FLT_MIN ? 0 : x; }

// A call to the C library would keep a loop from being vectorised, so the host has its own forms of expf() and erff().
// This one is off by about 1e-7 of the result, and gives 0 in place of a denormal.
TRAINYARD_ELEMENTWISE float exponential(float x) {
#ifdef __CUDA_ARCH__
  return expf(x);
#else
  // x = n ln 2 + r. Adding kRounder leaves n in the lowest bits, and n times the first part of ln 2 is exact.
  constexpr float kRounder = 0x1.8p23F;
  const float shifted = x * 1.44269504F + kRounder;
  const float n = shifted - kRounder;
  const float r = x - n * 0.693359375F + n * 2.12194440e-4F;
  const float tail =
      0.499999934F + r * (0.166665204F + r * (0.0416683909F + r * (0.00836874165F + r * 0.00138145172F)));
  const auto y =
      bitCast<float>(bitCast<std::uint32_t>(1 + (r + r * r * tail)) + (bitCast<std::uint32_t>(shifted) << 23));
  return x < -87.3F ? 0 : x < 88.72283F ? y : x + INFINITY;
#endif
}

TRAINYARD_ELEMENTWISE float sigmoid(float x) { return 1 / (1 + exponential(-x)); }

TRAINYARD_ELEMENTWISE float normalDistribution(float x) {
#ifdef __CUDA_ARCH__
  return 0.5F * (1 + erff(x * 0.70710678F));
#else
  // The form of Abramowitz and Stegun's 26.2.17, fitted with one more term.
  const float t = 1 / (1 + 0.275F * fabsf(x));
  const float high = -0.330993483F + t * (0.451998749F - t * 0.114858336F);
  const float tail =
      t * (0.117809261F + t * (0.0421114391F + t * (0.333932375F + t * high))) * exponential(-0.5F * x * x);
  return x < 0 ? tail : 1 - tail;
#endif
}

// GPT-2's approximation of it, (1 + tanh(u)) / 2, is sigmoid(2u), and 2u is x (kGeluLinear + kGeluCubic x²).
constexpr float kGeluLinear = 1.5957691216F;
constexpr float kGeluCubic = 0.044715F * kGeluLinear;

// A NaN stays one, and shows in the loss.
TRAINYARD_ELEMENTWISE float activated(Activation kind, float x) {
  if (kind == Activation::Relu) return x < 0 ? 0 : x;
  if (kind == Activation::Gelu) return x * normalDistribution(x);
  if (kind == Activation::GeluTanh) return x * sigmoid(x * (kGeluLinear + kGeluCubic * x * x));
  if (kind == Activation::Silu) return x * sigmoid(x);
  if (kind == Activation::Sigmoid) return sigmoid(x);
  if (kind == Activation::Tanh) return 2 * sigmoid(2 * x) - 1;
  return x;
}

// For Relu, the output serves as `x` too.
TRAINYARD_ELEMENTWISE float activationGradient(Activation kind, float x, float dy) {
  if (kind == Activation::None) return dy;
  if (kind == Activation::Relu) return x > 0 ? dy : 0;
  if (kind == Activation::Gelu) return dy * (normalDistribution(x) + x * 0.39894228F * exponential(-0.5F * x * x));
  if (kind == Activation::GeluTanh) {
    const float s = sigmoid(x * (kGeluLinear + kGeluCubic * x * x));
    return dy * s * (1 + x * (1 - s) * (kGeluLinear + 3 * kGeluCubic * x * x));
  }
  const float s = sigmoid(kind == Activation::Tanh ? 2 * x : x);
  if (kind == Activation::Silu) return dy * s * (1 + x * (1 - s));
  return dy * s * (1 - s) * (kind == Activation::Tanh ? 4.0F : 1.0F);
}

TRAINYARD_ELEMENTWISE float crossEntropyGradient(float probability, bool isLabel, float scale) {
  return flushDenormal((probability - (isLabel ? 1.0F : 0.0F)) * scale);
}

// Dropout is a function of the step's seed, the place in the model and the element's index. So no mask is stored, and
// a resumed run has no random state to restore.
struct DropoutMask {
  std::uint32_t inner;
  std::uint32_t outer;
  std::uint32_t threshold;
  float scale;
};

// MurmurHash3's finalizer.
TRAINYARD_ELEMENTWISE std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ x >> 16) * 0x85EBCA6BU;
  x = (x ^ x >> 13) * 0xC2B2AE35U;
  return x ^ x >> 16;
}

// `seed` is two words, and `probability` is below 1.
TRAINYARD_ELEMENTWISE DropoutMask dropoutMask(const std::uint32_t* seed, std::uint32_t site, float probability) {
  return {scramble(seed[0] + scramble(site)), scramble(seed[1] ^ site),
          static_cast<std::uint32_t>(probability * 0x1p32F), 1 / (1 - probability)};
}

// What the element is multiplied by: 0, or 1 / (1 - probability).
TRAINYARD_ELEMENTWISE float dropoutFactor(const DropoutMask& mask, std::uint64_t index) {
  const std::uint32_t low = scramble(static_cast<std::uint32_t>(index) ^ mask.inner);
  return scramble(low + mask.outer + static_cast<std::uint32_t>(index >> 32)) < mask.threshold ? 0 : mask.scale;
}

}  // namespace trainyard::backend
