#include "worker/backend/cpu/loops.h"

#include <algorithm>

// One copy of the function per vector width; the loader picks the widest that the processor has.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

namespace trainyard::backend::loops {

VECTORISED void bytesToUnit(const std::uint8_t* __restrict bytes, float* __restrict out, std::int64_t size) {
  for (std::int64_t i = 0; i < size; ++i) out[i] = byteToUnit(bytes[i]);
}

VECTORISED void addBias(const float* __restrict bias, Activation activation, float* __restrict y, std::int64_t rows,
                        std::int64_t cols) {
  for (std::int64_t row = 0; row < rows; ++row, y += cols) {
    for (std::int64_t col = 0; col < cols; ++col) {
      const float sum = y[col] + bias[col];
      y[col] = activation == Activation::Relu ? relu(sum) : sum;
    }
  }
}

VECTORISED void biasGradient(const float* __restrict y, Activation activation, float* __restrict dy,
                             float* __restrict dBias, std::int64_t rows, std::int64_t cols) {
  std::fill_n(dBias, cols, 0.0F);
  for (std::int64_t row = 0; row < rows; ++row, y += cols, dy += cols) {
    for (std::int64_t col = 0; col < cols; ++col) {
      if (activation == Activation::Relu) dy[col] = reluGradient(y[col], dy[col]);
      dBias[col] += dy[col];
    }
  }
}

void crossEntropy(const float* logits, std::int64_t classes, std::int32_t label, Totals& totals, float* gradient,
                  float scale) {
  if (label == kIgnoredLabel) {
    if (gradient) std::fill_n(gradient, classes, 0.0F);
    return;
  }
  const float* best = std::max_element(logits, logits + classes);
  double sum = 0;
  for (std::int64_t i = 0; i < classes; ++i) {
    const float weight = std::exp(logits[i] - *best);
    if (gradient) gradient[i] = weight;
    sum += weight;
  }
  totals.loss += std::log(sum) - (logits[label] - *best);
  totals.correct += best - logits == label ? 1 : 0;
  totals.count += 1;
  if (!gradient) return;
  const auto inverse = static_cast<float>(1 / sum);
  for (std::int64_t i = 0; i < classes; ++i)
    gradient[i] = crossEntropyGradient(gradient[i] * inverse, i == label, scale);
}

VECTORISED void sgd(SgdStep step, const float* __restrict gradients, float* __restrict weights,
                    float* __restrict velocities, std::int64_t size) {
  for (std::int64_t i = 0; i < size; ++i) sgdUpdate(step, gradients[i], weights[i], velocities[i]);
}

}  // namespace trainyard::backend::loops
