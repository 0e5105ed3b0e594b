#pragma once

#include <vector>

#include "worker/config/train.h"
#include "worker/engine/ranks.h"
#include "worker/nn/pass.h"

namespace trainyard::engine {

using backend::Tensor;

// Sums a stage's gradients over the replicas, in buckets, and updates its weights. With sharded state, each replica
// keeps the moments of its part of every bucket, and updates that part alone.
class Optimizer {
 public:
  // It trains the first `size` of the weights. That is a multiple of `granule`, as the buckets are.
  Optimizer(backend::Backend& backend, const Ranks& ranks, const config::Train& train, const nn::Weights& weights,
            std::int64_t size, std::int64_t granule);

  // Starts on the buckets that lie beyond `offset`, whose gradients are final, while the backward pass goes on.
  void reduceFrom(std::int64_t offset);
  // Does the rest, and leaves the gradients at zero.
  void update(const Tensor& lr);

  Tensor lossScale() const;
  backend::UpdateState state();
  void setState(const backend::UpdateState& state);

  // SGD has none or its velocities; Adam has two.
  std::size_t moments() const { return moments_.size(); }
  // All replicas call these together. `host` has the layout of the weights, and is null but on the first replica.
  void downloadMoments(std::size_t which, nn::Pool& pool, float* host);
  void uploadMoments(std::size_t which, nn::Pool& pool, const float* host);

 private:
  // A run of the weights, of which each of the `shards_` updates an equal part.
  struct Span {
    std::int64_t offset;
    std::int64_t size;
  };

  Tensor whole(const Tensor& flat, Span span) const { return flat.view(span.offset, 1, span.size); }
  Tensor ownPart(const Tensor& flat, Span span) const;
  Tensor momentsOf(std::size_t which, Span span) const;
  void measureGradients();

  backend::Backend& backend_;
  const Ranks& ranks_;
  const nn::Weights& weights_;
  backend::UpdateRule rule_;
  std::int64_t size_;
  std::int64_t bucketSize_;
  std::int64_t shards_;
  std::vector<Span> spans_;
  std::int64_t reducedFrom_;
  Tensor state_;
  std::vector<Tensor> moments_;
};

}  // namespace trainyard::engine
