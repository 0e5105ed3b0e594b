#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

template <typename Term>
float meanOf(std::int64_t count, Term term) {
  return static_cast<float>(sumOf(count, term) / count);
}

VECTORISED void normalizeRows(const LayerNorm& norm, Part rows) {
  const std::int64_t cols = norm.x.cols;
  const float* weight = floats(norm.weight);
  const float* bias = floats(norm.bias);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const float* x = rowOf(norm.x, row);
    float* y = rowOf(norm.y, row);
    const float mean = meanOf(cols, [=](std::int64_t i) { return x[i]; });
    const float variance = meanOf(cols, [=](std::int64_t i) { return (x[i] - mean) * (x[i] - mean); });
    const float scale = 1 / std::sqrt(variance + norm.eps);
    forEach(cols, [=](std::int64_t i) { y[i] = (x[i] - mean) * scale * weight[i] + bias[i]; });
    floats(norm.statistics)[2 * row] = mean;
    floats(norm.statistics)[2 * row + 1] = scale;
  }
}

VECTORISED void normalizeRowsBackward(const LayerNorm& norm, const NormGradients& gradients, Part rows, float* dWeight,
                                      float* dBias) {
  const std::int64_t cols = norm.x.cols;
  const float* weight = floats(norm.weight);
  std::fill_n(dWeight, cols, 0.0F);
  std::fill_n(dBias, cols, 0.0F);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const float* x = rowOf(norm.x, row);
    const float* dy = rowOf(gradients.y, row);
    float* dx = rowOf(gradients.x, row);
    const float mean = floats(norm.statistics)[2 * row];
    const float scale = floats(norm.statistics)[2 * row + 1];
    const auto normalized = [=](std::int64_t i) { return (x[i] - mean) * scale; };
    const float shift = meanOf(cols, [=](std::int64_t i) { return dy[i] * weight[i]; });
    const float slope = meanOf(cols, [=](std::int64_t i) { return dy[i] * weight[i] * normalized(i); });
    forEach(cols, [=](std::int64_t i) {
      dWeight[i] += dy[i] * normalized(i);
      dBias[i] += dy[i];
      dx[i] = (dy[i] * weight[i] - shift - slope * normalized(i)) * scale;
    });
    if (gradients.addend) addTo(dx, rowOf(gradients.addend, row), cols);
  }
}

}  // namespace

void layerNorm(const LayerNorm& norm) {
  Split(norm.x.rows, norm.x.cols).run([&](Part rows) { normalizeRows(norm, rows); });
}

void layerNormBackward(const LayerNorm& norm, const NormGradients& gradients, Scratch& scratch) {
  const Split split(norm.x.rows, norm.x.cols);
  const std::int64_t stride = wholeVectors(norm.x.cols);
  auto* dWeights = scratch.take<float>(2 * split.parts() * stride);
  float* dBiases = dWeights + split.parts() * stride;
  split.run([&](Part rows) {
    normalizeRowsBackward(norm, gradients, rows, dWeights + rows.number * stride, dBiases + rows.number * stride);
  });
  for (std::int64_t part = 0; part < split.parts(); ++part) {
    addTo(floats(gradients.weight), dWeights + part * stride, norm.x.cols);
    addTo(floats(gradients.bias), dBiases + part * stride, norm.x.cols);
  }
}

}  // namespace trainyard::backend::cpu
