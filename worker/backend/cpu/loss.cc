#include <span>

#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

// In both, `gradient` may be null or `logits`.
double crossEntropy(const float* logits, std::int64_t classes, std::int32_t label, float largest, float* gradient,
                    float scale) {
  const double margin = static_cast<double>(largest) - logits[label];
  const auto weight = [=](std::int64_t i) { return exponential(logits[i] - largest); };
  if (!gradient) return margin + std::log(sumOf(classes, weight));
  const double sum = sumOf(classes, [=](std::int64_t i) { return gradient[i] = weight(i); });
  const auto inverse = static_cast<float>(1 / sum);
  const float atLabel = crossEntropyGradient(gradient[label] * inverse, true, scale);
  forEach(classes, [=](std::int64_t i) { gradient[i] = crossEntropyGradient(gradient[i] * inverse, false, scale); });
  gradient[label] = atLabel;
  return margin + std::log(sum);
}

double plainSum(const float* logits, std::int64_t classes, float* gradient, float scale) {
  const double sum = sumOf(classes, [=](std::int64_t i) { return logits[i]; });
  if (gradient) std::fill_n(gradient, classes, scale);
  return sum;
}

VECTORISED Totals lossOfRows(const Loss& loss, Part rows) {
  const float scale = loss.gradient ? *floats(loss.lossScale) / *floats(loss.divisor) : 0;
  Totals totals;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const float* logits = rowOf(loss.logits, row);
    float* gradient = rowOf(loss.gradient, row);
    const std::int32_t label = loss.labels.as<std::int32_t>()[row];
    if (gradient) std::fill(gradient + (label == kIgnoredLabel ? 0 : loss.classes), gradient + loss.logits.cols, 0.0F);
    if (label == kIgnoredLabel) continue;

    const float largest = largestOf(logits, loss.classes);
    if (loss.predictions || logits[label] == largest) {
      // A row of NaNs has no largest logit, and gets the last class.
      const auto best = static_cast<std::int32_t>(std::find(logits, logits + loss.classes - 1, largest) - logits);
      if (loss.predictions) loss.predictions.as<std::int32_t>()[row] = best;
      totals.correct += best == label ? 1 : 0;
    }
    totals.count += 1;
    totals.loss += loss.kind == Loss::Kind::Sum ? plainSum(logits, loss.classes, gradient, scale)
                                                : crossEntropy(logits, loss.classes, label, largest, gradient, scale);
  }
  return totals;
}

}  // namespace

void loss(const Loss& loss, Scratch& scratch) {
  const Split split(loss.logits.rows, loss.classes);
  const std::span parts(scratch.take<Totals>(split.parts()), split.parts());
  split.run([&](Part rows) { parts[rows.number] = lossOfRows(loss, rows); });
  Totals& totals = *loss.totals.as<Totals>();
  for (const Totals& part : parts) {
    totals.loss += part.loss;
    totals.correct += part.correct;
    totals.count += part.count;
  }
}

}  // namespace trainyard::backend::cpu
