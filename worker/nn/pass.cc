#include "worker/nn/pass.h"

#include <utility>

namespace trainyard::nn {
namespace {

constexpr std::uint32_t kSitesInABlock = 1 << 16;

}  // namespace

Tensor Pass::part(const Tensor& flat, const Parameter& parameter) const {
  if (parameter.rows == 0) return {};
  return flat.view(parameter.offset - weights_.firstParameter, parameter.rows, parameter.cols);
}

Tensor Pass::statistic(const Parameter& parameter) const {
  return weights_.statistics.view(parameter.offset - weights_.firstStatistic, parameter.rows, parameter.cols);
}

Value Pass::newValue(std::int64_t rows, std::int64_t cols) {
  return {pool.take(dtype(), rows, cols), training ? std::make_shared<Buffer>() : nullptr};
}

backend::Dropout Pass::nextDropout(double probability, std::int64_t size) {
  if (!training) return {};
  return {static_cast<float>(probability), inputs.seed, site_++, inputs.firstSample * (size / inputs.rows)};
}

void Pass::enterBlock(std::size_t index) { site_ = static_cast<std::uint32_t>(index) * kSitesInABlock; }

void Pass::record(const Value& output, std::function<void(const Buffer&)> step) {
  if (!output.gradient) return;
  steps_.emplace_back([gradient = output.gradient, step = std::move(step)] { step(std::exchange(*gradient, {})); });
}

void Pass::mark(std::function<void()> reached) { steps_.push_back(std::move(reached)); }

void Pass::addGradient(const Gradient& gradient, const Buffer& part) {
  if (!gradient) return;
  const Buffer before = std::exchange(*gradient, part);
  if (!before) return;
  *gradient = pool.takeLike(*part);
  backend.dropAndAdd(*part, {}, *before, **gradient);
}

void Pass::backward() {
  for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
}

}  // namespace trainyard::nn
