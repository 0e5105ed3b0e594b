#include "worker/nn/model.h"

#include <utility>

namespace trainyard::nn {

Model::Model(Spread spread, std::int64_t cuts, std::int64_t classes, backend::Loss::Kind loss)
    : spread_(spread), cuts_(cuts), classes_(classes), loss_(loss), stages_(1) {}

void Model::add(std::int64_t part, std::int64_t outputWidth, Forward forward) {
  const Stage before = stages_.back();
  if (part * spread_.stages / cuts_ == std::ssize(stages_)) {
    stages_.push_back(
        {.firstBlock = before.endBlock, .firstParameter = before.endParameter, .firstStatistic = before.endStatistic});
  }
  blocks_.push_back({before.endParameter, outputWidth, std::move(forward)});
  layout_.alignTo(granule());

  Stage& stage = stages_.back();
  stage.endBlock = blocks_.size();
  stage.endTrained = shared_ ? shared_->copy.offset : layout_.size();
  stage.endParameter = layout_.size();
  stage.endStatistic = layout_.statisticsSize();
}

Parameter Model::share(std::string name, const Parameter& source) {
  layout_.tie(std::move(name), source);
  if (spread_.stages == 1) return source;
  layout_.alignTo(granule());
  return shared_.emplace(Shared{source, layout_.reserve(source.rows, source.cols)}).copy;
}

}  // namespace trainyard::nn
