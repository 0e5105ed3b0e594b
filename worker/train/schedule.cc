#include "worker/train/schedule.h"

namespace trainyard::train {

bool Schedule::due(const config::Period& period, std::int64_t step, std::optional<std::int64_t> start) const {
  using Unit = config::Period::Unit;
  if (period.unit == Unit::Never || (period.unit == Unit::Epoch && !endsEpoch(step))) return false;
  const std::int64_t count = (period.unit == Unit::Epoch ? epochOf(step) : step) - start.value_or(0);
  return count >= 0 && count % period.interval == 0;
}

std::int64_t Schedule::loggedAs(const config::Logging& logging, std::int64_t step) const {
  return logging.byEpoch ? placeInEpoch(step) : step;
}

bool Schedule::logs(const config::Logging& logging, std::int64_t step) const {
  return loggedAs(logging, step) % logging.interval == 0 || (!logging.ignoreLast && endsEpoch(step));
}

}  // namespace trainyard::train
