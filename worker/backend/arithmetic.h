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

TRAINYARD_ELEMENTWISE float exponential(float x) { return expf(x); }

TRAINYARD_ELEMENTWISE float sigmoid(float x) { return 1 / (1 + exponential(-x)); }

TRAINYARD_ELEMENTWISE float normalDistribution(float x) { return 0.5F * (1 + erff(x * 0.70710678F)); }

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
