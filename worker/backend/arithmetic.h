// What each operation does to one element. The CPU's loops and the GPU's kernels both compile this.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define TRAINYARD_ELEMENTWISE __host__ __device__ inline
#else
#define TRAINYARD_ELEMENTWISE inline
#endif

namespace trainyard::backend {

enum class Activation { None, Relu };

// A row with this label counts for nothing.
constexpr std::int32_t kIgnoredLabel = -1;

// Sums over the rows that a loss has seen. On a backend this is a tensor of kTotalsSize doubles.
struct Totals {
  double loss = 0;
  double correct = 0;
  double count = 0;
};
constexpr std::int64_t kTotalsSize = sizeof(Totals) / sizeof(double);

// The arguments of torch.optim.SGD.
struct SgdStep {
  float lr = 0;
  float momentum = 0;
  float weightDecay = 0;
  bool nesterov = false;
};

// Written so that a NaN stays one, and shows in the loss.
TRAINYARD_ELEMENTWISE float relu(float x) { return x < 0 ? 0 : x; }

TRAINYARD_ELEMENTWISE float reluGradient(float y, float dy) { return y > 0 ? dy : 0; }

TRAINYARD_ELEMENTWISE float byteToUnit(std::uint8_t byte) { return static_cast<float>(byte) / 255.0F; }

// A dead unit's velocity decays into denormals and stays there, and many processors compute with those very slowly.
TRAINYARD_ELEMENTWISE float flushDenormal(float x) { return fabsf(x) < FLT_MIN ? 0 : x; }

TRAINYARD_ELEMENTWISE float crossEntropyGradient(float probability, bool isLabel, float scale) {
  return flushDenormal((probability - (isLabel ? 1.0F : 0.0F)) * scale);
}

TRAINYARD_ELEMENTWISE void sgdUpdate(const SgdStep& step, float gradient, float& weight, float& velocity) {
  gradient += step.weightDecay * weight;
  velocity = flushDenormal(step.momentum * velocity + gradient);
  weight -= step.lr * (step.nesterov ? gradient + step.momentum * velocity : velocity);
}

}  // namespace trainyard::backend
