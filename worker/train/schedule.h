#pragma once

#include <cstdint>
#include <optional>

#include "worker/config/train.h"

namespace trainyard::train {

// What falls on which step. Steps count from 1 over the whole run, and so do epochs.
class Schedule {
 public:
  Schedule(std::int64_t epochs, std::int64_t stepsPerEpoch) : epochs_(epochs), stepsPerEpoch_(stepsPerEpoch) {}

  std::int64_t epochs() const { return epochs_; }
  std::int64_t steps() const { return epochs_ * stepsPerEpoch_; }
  std::int64_t lastStepOf(std::int64_t epoch) const { return epoch * stepsPerEpoch_; }

  std::int64_t epochOf(std::int64_t step) const { return (step - 1) / stepsPerEpoch_ + 1; }
  // From 1.
  std::int64_t placeInEpoch(std::int64_t step) const { return (step - 1) % stepsPerEpoch_ + 1; }
  bool endsEpoch(std::int64_t step) const { return step % stepsPerEpoch_ == 0; }

  // With `start`, first at that epoch or step, and then at each interval from there.
  bool due(const config::Period& period, std::int64_t step, std::optional<std::int64_t> start = {}) const;
  // The `iter` of a line in the JSON log.
  std::int64_t loggedAs(const config::Logging& logging, std::int64_t step) const;
  bool logs(const config::Logging& logging, std::int64_t step) const;

 private:
  std::int64_t epochs_;
  std::int64_t stepsPerEpoch_;
};

}  // namespace trainyard::train
