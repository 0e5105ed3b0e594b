#include "worker/engine/transfer.h"

#include <algorithm>
#include <utility>

namespace trainyard::engine {
namespace {

constexpr std::int64_t kChunk = 1 << 22;

}  // namespace

Transfer::Transfer(backend::Backend& backend, nn::Pool& pool, const Ranks& ranks, const nn::Model& model,
                   const nn::Weights& weights)
    : backend_(backend), pool_(pool), ranks_(ranks), model_(model), weights_(weights) {}

Snapshot Transfer::gather(Optimizer* optimizer) {
  const bool leads = ranks_.replica.rank == 0;
  const auto collect = [&](Bounds bounds, const auto& download) {
    std::vector<float> values = room(bounds);
    download(leads ? values.data() : nullptr);
    move(Way::ToFirstStage, bounds, values);
    if (!ranks_.firstStage()) values = {};
    return values;
  };
  const auto collectTensor = [&](Bounds bounds, const Tensor& tensor) {
    return collect(bounds, [&](float* host) {
      if (leads && tensor) backend_.download(tensor, host);
    });
  };

  Snapshot snapshot{collectTensor(kParameters, weights_.exact), collectTensor(kStatistics, weights_.statistics)};
  if (!optimizer) return snapshot;
  for (std::size_t i = 0; i < optimizer->moments(); ++i) {
    snapshot.moments.push_back(collect(kParameters, [&](float* host) { optimizer->downloadMoments(i, pool_, host); }));
  }
  snapshot.update = optimizer->state();
  return snapshot;
}

void Transfer::scatter(Snapshot snapshot, Optimizer* optimizer) {
  const bool leads = ranks_.replica.rank == 0;
  const auto receive = [&](Bounds bounds, std::vector<float> values) {
    if (!ranks_.firstStage()) values = room(bounds);
    move(Way::FromFirstStage, bounds, values);
    return values;
  };
  const auto spread = [&](const std::vector<float>& values, const Tensor& tensor) {
    if (!tensor) return;
    if (leads) backend_.upload(values.data(), tensor);
    ranks_.toReplicas->startBroadcast(tensor);
    ranks_.toReplicas->finish();
  };

  if (const auto& shared = model_.shared(); shared && !snapshot.weights.empty()) {
    std::copy_n(&snapshot.weights[shared->source.offset], shared->source.size(),
                &snapshot.weights[shared->copy.offset]);
  }
  spread(receive(kParameters, std::move(snapshot.weights)), weights_.exact);
  spread(receive(kStatistics, std::move(snapshot.statistics)), weights_.statistics);
  if (weights_.working.dtype != backend::DType::F32) backend_.convert(weights_.exact, weights_.working);
  if (!optimizer) return;

  snapshot.moments.resize(optimizer->moments());
  for (std::size_t i = 0; i < optimizer->moments(); ++i) {
    const std::vector<float> values = receive(kParameters, std::move(snapshot.moments[i]));
    optimizer->uploadMoments(i, pool_, leads ? values.data() : nullptr);
  }
  optimizer->setState(snapshot.update);
}

std::vector<float> Transfer::room(Bounds bounds) const {
  if (ranks_.replica.rank != 0) return {};
  const nn::Stage& stage = model_.stages()[ranks_.stage.rank];
  return std::vector<float>(ranks_.firstStage() ? model_.stages().back().*bounds.end
                                                : stage.*bounds.end - stage.*bounds.first);
}

void Transfer::move(Way way, Bounds bounds, std::vector<float>& values) {
  const bool first = ranks_.firstStage();
  for (int other = 1; ranks_.replica.rank == 0 && other < ranks_.stage.size; ++other) {
    if (!first && other != ranks_.stage.rank) continue;
    const nn::Stage& stage = model_.stages()[other];
    for (std::int64_t offset = stage.*bounds.first; offset < stage.*bounds.end; offset += kChunk) {
      const nn::Buffer chunk = pool_.take(backend::DType::F32, 1, std::min(kChunk, stage.*bounds.end - offset));
      float* host = &values[first ? offset : offset - stage.*bounds.first];
      if (first == (way == Way::FromFirstStage)) {
        backend_.upload(host, *chunk);
        ranks_.exchange(first ? other : 0, *chunk, {});
      } else {
        ranks_.exchange(first ? other : 0, {}, *chunk);
        backend_.download(*chunk, host);
      }
    }
  }
}

}  // namespace trainyard::engine
