#pragma once

#include "worker/engine/optimizer.h"
#include "worker/engine/snapshot.h"
#include "worker/nn/model.h"

namespace trainyard::engine {

// Moves a model between rank 0's host memory and all ranks' backends. All ranks make each call together.
class Transfer {
 public:
  Transfer(backend::Backend& backend, nn::Pool& pool, const Ranks& ranks, const nn::Model& model,
           const nn::Weights& weights);

  // Both take the optimizer's state too, if there is an optimizer.
  Snapshot gather(Optimizer* optimizer);
  void scatter(Snapshot snapshot, Optimizer* optimizer);

 private:
  // The members of a stage that bound its part of a flat buffer.
  struct Bounds {
    std::int64_t nn::Stage::*first;
    std::int64_t nn::Stage::*end;
  };
  static constexpr Bounds kParameters{&nn::Stage::firstParameter, &nn::Stage::endParameter};
  static constexpr Bounds kStatistics{&nn::Stage::firstStatistic, &nn::Stage::endStatistic};
  enum class Way { ToFirstStage, FromFirstStage };

  std::vector<float> room(Bounds bounds) const;
  // Between the first replica's stages. The first one's `values` are the whole buffer, and the others' their own part.
  void move(Way way, Bounds bounds, std::vector<float>& values);

  backend::Backend& backend_;
  nn::Pool& pool_;
  const Ranks& ranks_;
  const nn::Model& model_;
  const nn::Weights& weights_;
};

}  // namespace trainyard::engine
