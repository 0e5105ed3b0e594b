#include "worker/engine/optimizer.h"

#include <algorithm>
#include <cstddef>

namespace trainyard::engine {
namespace {

using backend::DType;
using backend::UpdateState;
using Kind = config::Optimizer::Kind;

// 1 MiB of gradients: enough to outweigh a collective's round trips, and little enough to start early.
constexpr std::int64_t kSmallestBucket = 1 << 18;
constexpr std::int64_t kMostBuckets = 32;

backend::UpdateRule ruleOf(const config::Optimizer& options, const config::Precision& precision) {
  const auto adam = options.kind == Kind::Adam ? backend::Optimizer::Adam : backend::Optimizer::AdamW;
  return {.optimizer = options.kind == Kind::Sgd ? backend::Optimizer::Sgd : adam,
          .weightDecay = static_cast<float>(options.weightDecay),
          .momentum = static_cast<float>(options.momentum),
          .dampening = static_cast<float>(options.dampening),
          .nesterov = options.nesterov,
          .beta1 = options.beta1,
          .beta2 = options.beta2,
          .eps = static_cast<float>(options.eps),
          .maxNorm = static_cast<float>(options.maxNorm),
          .skipsOverflow = precision.kind == config::Precision::Kind::Float16,
          .growthInterval = static_cast<std::int32_t>(precision.growthInterval),
          .growthFactor = static_cast<float>(precision.growthFactor),
          .backoffFactor = static_cast<float>(precision.backoffFactor)};
}

}  // namespace

Optimizer::Optimizer(backend::Backend& backend, const Ranks& ranks, const config::Train& train,
                     const nn::Weights& weights, std::int64_t size, std::int64_t granule)
    : backend_(backend),
      ranks_(ranks),
      weights_(weights),
      rule_(ruleOf(train.optimizer, train.precision)),
      size_(size),
      bucketSize_(nn::roundUp(std::max(kSmallestBucket, size / kMostBuckets), granule)),
      shards_(train.optimizer.shardState ? ranks.replica.size : 1),
      reducedFrom_(size),
      state_(backend.allocate(DType::U8, 1, sizeof(UpdateState))) {
  for (std::int64_t end = size; end > 0; end = spans_.back().offset) {
    const std::int64_t length = shards_ > 1 ? std::min(bucketSize_, end) : size;
    spans_.push_back({end - length, length});
  }
  const int count = train.optimizer.kind != Kind::Sgd ? 2 : train.optimizer.momentum > 0 ? 1 : 0;
  for (int i = 0; i < count; ++i) moments_.push_back(backend.allocate(DType::F32, 1, size / shards_));
  setState({.lossScale = static_cast<float>(train.precision.lossScale)});
}

void Optimizer::reduceFrom(std::int64_t offset) {
  const std::int64_t end = reducedFrom_;
  while (reducedFrom_ > 0 && std::max<std::int64_t>(reducedFrom_ - bucketSize_, 0) >= offset) {
    const std::int64_t length = std::min(bucketSize_, reducedFrom_);
    reducedFrom_ -= length;
    if (shards_ > 1) ranks_.toReplicas->startSumOfParts(whole(weights_.gradients, {reducedFrom_, length}));
  }
  if (shards_ == 1 && reducedFrom_ < end) {
    ranks_.toReplicas->startSum(whole(weights_.gradients, {reducedFrom_, end - reducedFrom_}));
  }
}

void Optimizer::update(const Tensor& lr) {
  reduceFrom(0);
  reducedFrom_ = size_;
  ranks_.toReplicas->finish();
  if (rule_.maxNorm > 0 || rule_.skipsOverflow) measureGradients();
  backend_.beginUpdate(rule_, lr, state_);

  const bool mixed = weights_.working.dtype != DType::F32;
  for (const Span span : spans_) {
    backend_.update({.rule = rule_,
                     .state = state_,
                     .gradients = ownPart(weights_.gradients, span),
                     .weights = ownPart(weights_.exact, span),
                     .firstMoments = momentsOf(0, span),
                     .secondMoments = momentsOf(1, span),
                     .narrowWeights = mixed && shards_ == 1 ? whole(weights_.working, span) : Tensor()});
    if (shards_ > 1) ranks_.toReplicas->startGather(whole(weights_.exact, span));
  }
  if (shards_ == 1) return;
  backend_.zero(weights_.gradients);
  ranks_.toReplicas->finish();
  if (mixed) backend_.convert(weights_.exact, weights_.working);
}

void Optimizer::measureGradients() {
  const Tensor total{state_.as<std::byte>() + offsetof(UpdateState, sumOfSquares), DType::F64, 1, 1};
  for (const Span span : spans_) backend_.sumSquares(ownPart(weights_.gradients, span), total);
  if (shards_ > 1) ranks_.sumOverReplicas(total);
  ranks_.sumOverStages(total);
}

Tensor Optimizer::lossScale() const {
  return {state_.as<std::byte>() + offsetof(UpdateState, lossScale), DType::F32, 1, 1};
}

UpdateState Optimizer::state() {
  UpdateState state;
  backend_.download(state_, &state);
  return state;
}

void Optimizer::setState(const UpdateState& state) { backend_.upload(&state, state_); }

void Optimizer::downloadMoments(std::size_t which, nn::Pool& pool, float* host) {
  for (const Span span : spans_) {
    const nn::Buffer gathered = shards_ > 1 ? pool.take(DType::F32, 1, span.size) : nullptr;
    if (gathered) {
      backend_.convert(momentsOf(which, span), ownPart(*gathered, {0, span.size}));
      ranks_.toReplicas->startGather(*gathered);
      ranks_.toReplicas->finish();
    }
    if (host) backend_.download(gathered ? *gathered : moments_[which], host + span.offset);
  }
}

void Optimizer::uploadMoments(std::size_t which, nn::Pool& pool, const float* host) {
  for (const Span span : spans_) {
    const nn::Buffer shared = shards_ > 1 ? pool.take(DType::F32, 1, span.size) : nullptr;
    const Tensor target = shared ? *shared : moments_[which];
    if (host) backend_.upload(host + span.offset, target);
    ranks_.toReplicas->startBroadcast(target);
    ranks_.toReplicas->finish();
    if (shared) backend_.convert(ownPart(*shared, {0, span.size}), momentsOf(which, span));
  }
}

Tensor Optimizer::ownPart(const Tensor& flat, Span span) const {
  const std::int64_t size = span.size / shards_;
  return flat.view(span.offset + ranks_.replica.rank % shards_ * size, 1, size);
}

Tensor Optimizer::momentsOf(std::size_t which, Span span) const {
  return which < moments_.size() ? moments_[which].view(span.offset / shards_, 1, span.size / shards_) : Tensor();
}

}  // namespace trainyard::engine
