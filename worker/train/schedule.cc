#include "worker/train/schedule.h"

#include <algorithm>
#include <stdexcept>

namespace trainyard::train {

Schedule::Schedule(const config::Train& train, std::int64_t batchesPerEpoch)
    : train_(train), stepsPerEpoch_(std::min(batchesPerEpoch, train.itersPerEpoch.value_or(batchesPerEpoch))) {
  if (stepsPerEpoch_ == 0) {
    throw std::runtime_error(
        "train.dataloader.drop_last: leaves nothing, since the data is less than one batch for each rank; turn it off "
        "or lower batch_size_per_gpu");
  }
}

bool Schedule::saves(std::int64_t step) const {
  using Unit = config::Period::Unit;
  const auto [unit, interval] = train_.checkpoint;
  if (unit == Unit::Never) return false;
  if (step == steps()) return true;
  return unit == Unit::Step ? step % interval == 0 : endsEpoch(step) && epochOf(step) % interval == 0;
}

}  // namespace trainyard::train
