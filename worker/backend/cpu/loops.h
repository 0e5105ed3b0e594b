// The CPU's work between matrix products. No two arrays of one call may overlap.
#pragma once

#include <cstdint>

#include "worker/backend/arithmetic.h"

namespace trainyard::backend::loops {

void bytesToUnit(const std::uint8_t* bytes, float* out, std::int64_t size);

// y = activation(y + bias)
void addBias(const float* bias, Activation activation, float* y, std::int64_t rows, std::int64_t cols);

// Takes dy back through the activation, in place, and sums its rows into dBias.
void biasGradient(const float* y, Activation activation, float* dy, float* dBias, std::int64_t rows, std::int64_t cols);

// Of one row. `gradient` may be null.
void crossEntropy(const float* logits, std::int64_t classes, std::int32_t label, Totals& totals, float* gradient,
                  float scale);

void sgd(SgdStep step, const float* gradients, float* weights, float* velocities, std::int64_t size);

}  // namespace trainyard::backend::loops
