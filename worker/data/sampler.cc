#include "worker/data/sampler.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace trainyard::data {
namespace {

std::int64_t divideUp(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace

Sampler::Sampler(std::int64_t samples, const Sampling& sampling)
    : sampling_(sampling),
      globalBatchSize_(sampling.batchSize * sampling.worldSize),
      order_(samples),
      share_(std::min(sampling.batchSize, divideUp(samples, sampling.worldSize))) {}

std::int64_t Sampler::batchesPerEpoch() const {
  return sampling_.dropLast ? std::ssize(order_) / globalBatchSize_ : divideUp(std::ssize(order_), globalBatchSize_);
}

Sampler::Share Sampler::share(std::int64_t epoch, std::int64_t batch) {
  if (arrangedEpoch_ != epoch) arrange(epoch);
  const std::int64_t first = batch * globalBatchSize_;
  const std::int64_t globalCount = std::min(globalBatchSize_, std::ssize(order_) - first);
  const std::int64_t rows = divideUp(globalCount, sampling_.worldSize);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t position = row * sampling_.worldSize + sampling_.rank;
    share_[row] = position < globalCount ? order_[first + position] : kPadding;
  }
  return {std::span(share_).first(rows), globalCount};
}

void Sampler::arrange(std::int64_t epoch) {
  arrangedEpoch_ = epoch;
  std::iota(order_.begin(), order_.end(), 0);
  if (!sampling_.shuffleSeed) return;
  std::seed_seq seeds{*sampling_.shuffleSeed, static_cast<std::uint64_t>(epoch)};
  std::mt19937_64 random(seeds);
  // Not std::shuffle, whose result differs between standard libraries.
  for (std::size_t left = order_.size(); left > 1; --left) std::swap(order_[left - 1], order_[random() % left]);
}

}  // namespace trainyard::data
