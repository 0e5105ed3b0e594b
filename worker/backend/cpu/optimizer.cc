#include <array>
#include <numeric>

#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

// Small enough that new weights are still in the cache when they are copied.
constexpr std::int64_t kChunk = 1 << 12;

// Ranks may differ in their threads and their vectors, so the order of this sum depends on neither. The square of a
// float is exact in double precision, with or without a fused multiply-add.
VECTORISED double squaresOf(const float* values, std::int64_t count) {
  std::array<double, kLanes> lanes{};
  const auto add = [&](std::int64_t first, std::int64_t size) {
    forEach(size, [&](std::int64_t i) { lanes[i] += static_cast<double>(values[first + i]) * values[first + i]; });
  };
  const std::int64_t rest = count % kLanes;
  for (std::int64_t first = 0; first < count - rest; first += kLanes) add(first, kLanes);
  add(count - rest, rest);
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

VECTORISED void updateChunk(const Update& update, std::int64_t first, std::int64_t count) {
  // Copies, which the compiler knows that no store changes.
  const UpdateRule rule = update.rule;
  const UpdateState state = *update.state.as<UpdateState>();
  float* gradients = floats(update.gradients, first);
  float* weights = floats(update.weights, first);
  float* firsts = floats(update.firstMoments, first);
  float* seconds = floats(update.secondMoments, first);
  const auto consume = [=](auto step) {
    forEach(count, [=](std::int64_t i) {
      step(i, gradients[i]);
      gradients[i] = 0;
    });
  };
  if (state.skip) {
    std::fill_n(gradients, count, 0.0F);
  } else if (rule.optimizer != Optimizer::Sgd) {
    consume(
        [=](std::int64_t i, float gradient) { adamUpdate(rule, state, gradient, weights[i], firsts[i], seconds[i]); });
  } else if (firsts) {
    consume([=](std::int64_t i, float gradient) { sgdUpdate(rule, state, gradient, weights[i], firsts[i]); });
  } else {
    consume([=](std::int64_t i, float gradient) {
      float velocity = 0;
      sgdUpdate(rule, state, gradient, weights[i], velocity);
    });
  }
}

// Calls visit(number, first element, count).
template <typename Visit>
void forEachChunk(std::int64_t size, const Visit& visit) {
  Split(divideUp(size, kChunk), kChunk).run([&](Part chunks) {
    for (std::int64_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      visit(chunk, chunk * kChunk, std::min(kChunk, size - chunk * kChunk));
    }
  });
}

}  // namespace

void sumSquares(const Tensor& values, const Tensor& total, Scratch& scratch) {
  const std::int64_t chunks = divideUp(values.size(), kChunk);
  auto* sums = scratch.take<double>(chunks);
  forEachChunk(values.size(), [&](std::int64_t chunk, std::int64_t first, std::int64_t count) {
    sums[chunk] = squaresOf(floats(values, first), count);
  });
  *total.as<double>() += std::accumulate(sums, sums + chunks, 0.0);
}

void update(const Update& update) {
  forEachChunk(update.weights.size(), [&](std::int64_t, std::int64_t first, std::int64_t count) {
    updateChunk(update, first, count);
    if (update.narrowWeights) convert(update.weights.view(first, 1, count), update.narrowWeights.view(first, 1, count));
  });
}

}  // namespace trainyard::backend::cpu
