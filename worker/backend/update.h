// The optimizers, gradient clipping and loss scaling, as PyTorch defines them. Both backends compile this.
#pragma once

#include "worker/backend/arithmetic.h"

namespace trainyard::backend {

enum class Optimizer { Sgd, Adam, AdamW };

// What stays the same over a run.
struct UpdateRule {
  Optimizer optimizer = Optimizer::Sgd;
  float weightDecay = 0;
  float momentum = 0;
  float dampening = 0;
  bool nesterov = false;
  double beta1 = 0.9;
  double beta2 = 0.999;
  float eps = 1e-8F;
  float maxNorm = 0;  // 0: no clipping

  bool skipsOverflow = false;
  std::int32_t growthInterval = 0;  // 0: the loss scale is fixed
  float growthFactor = 2;
  float backoffFactor = 0.5F;
};

// Lives in the backend's memory, so that no update needs the host to wait for a number.
struct UpdateState {
  double sumOfSquares = 0;  // of the scaled gradients; only needed to clip and to find an overflow
  std::int64_t updates = 0;
  float lossScale = 1;
  std::int32_t updatesAtThisScale = 0;

  // For the update in progress.
  std::int32_t skip = 0;
  float gradientFactor = 1;
  float lr = 0;
  float firstCorrection = 1;
  float secondCorrection = 1;
};

TRAINYARD_ELEMENTWISE void beginUpdate(const UpdateRule& rule, float lr, UpdateState& state) {
  const double norm = sqrt(state.sumOfSquares) / state.lossScale;
  const double clipping = rule.maxNorm > 0 && norm + 1e-6 > rule.maxNorm ? rule.maxNorm / (norm + 1e-6) : 1;
  state.sumOfSquares = 0;
  state.skip = rule.skipsOverflow && !(norm <= DBL_MAX);
  state.gradientFactor = static_cast<float>(clipping / state.lossScale);
  state.lr = lr;
  if (!state.skip) {
    const auto updates = static_cast<double>(++state.updates);
    state.firstCorrection = static_cast<float>(1 / (1 - pow(rule.beta1, updates)));
    state.secondCorrection = static_cast<float>(1 / sqrt(1 - pow(rule.beta2, updates)));
  }
  if (rule.growthInterval == 0) return;
  if (state.skip) {
    state.lossScale *= rule.backoffFactor;
    state.updatesAtThisScale = 0;
  } else if (++state.updatesAtThisScale == rule.growthInterval) {
    if (state.lossScale * rule.growthFactor <= FLT_MAX) state.lossScale *= rule.growthFactor;
    state.updatesAtThisScale = 0;
  }
}

// Without momentum, `velocity` need not be kept.
TRAINYARD_ELEMENTWISE void sgdUpdate(const UpdateRule& rule, const UpdateState& state, float gradient, float& weight,
                                     float& velocity) {
  gradient = gradient * state.gradientFactor + rule.weightDecay * weight;
  const float share = state.updates == 1 || rule.momentum == 0 ? 1 : 1 - rule.dampening;
  const float newVelocity = flushDenormal(rule.momentum * velocity + share * gradient);
  weight -= state.lr * (rule.nesterov ? gradient + rule.momentum * newVelocity : newVelocity);
  velocity = newVelocity;
}

TRAINYARD_ELEMENTWISE void adamUpdate(const UpdateRule& rule, const UpdateState& state, float gradient, float& weight,
                                      float& mean, float& square) {
  const bool decoupled = rule.optimizer == Optimizer::AdamW;
  // All is read before anything is written: the compiler cannot tell that the three do not overlap, and would reread.
  const float decayed = weight * (1 - (decoupled ? state.lr * rule.weightDecay : 0));
  gradient = gradient * state.gradientFactor + (decoupled ? 0 : rule.weightDecay) * weight;
  const float newMean = flushDenormal(mean + static_cast<float>(1 - rule.beta1) * (gradient - mean));
  const float newSquare = flushDenormal(square + static_cast<float>(1 - rule.beta2) * (gradient * gradient - square));
  mean = newMean;
  square = newSquare;
  const float divisor = sqrtf(newSquare) * state.secondCorrection + rule.eps;
  weight = decayed - state.lr * state.firstCorrection * newMean / divisor;
}

}  // namespace trainyard::backend
