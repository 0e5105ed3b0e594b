#pragma once

#include <cstdint>

#include "worker/config/config.h"

namespace trainyard::train {

// What happens after which step. Steps count from 1 over the whole run, and so do epochs.
class Schedule {
 public:
  // Throws if an epoch would have no step.
  Schedule(const config::Train& train, std::int64_t batchesPerEpoch);

  std::int64_t epochs() const { return train_.maxEpochs; }
  std::int64_t steps() const { return epochs() * stepsPerEpoch_; }

  std::int64_t epochOf(std::int64_t step) const { return (step - 1) / stepsPerEpoch_ + 1; }
  // Within its epoch, from 0.
  std::int64_t batchOf(std::int64_t step) const { return (step - 1) % stepsPerEpoch_; }

  bool endsEpoch(std::int64_t step) const { return step % stepsPerEpoch_ == 0; }
  bool logs(std::int64_t step) const { return step % train_.logInterval == 0 || step == steps(); }
  bool saves(std::int64_t step) const;

 private:
  config::Train train_;
  std::int64_t stepsPerEpoch_;
};

}  // namespace trainyard::train
