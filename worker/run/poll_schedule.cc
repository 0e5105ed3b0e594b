#include "worker/run/poll_schedule.h"

#include <algorithm>

namespace trainyard::run {

Time PollSchedule::due() const {
  if (stateChanged_) return {};
  return metricsChanged_ ? std::min(nextPoll_, lastSent_ + kMetricsInterval) : nextPoll_;
}

std::uint64_t PollSchedule::send(Time now) {
  stateChanged_ = metricsChanged_ = false;
  lastSent_ = now;
  nextPoll_ = kNever;
  return ++sent_;
}

bool PollSchedule::answered(std::uint64_t sequence, bool news) {
  if (sequence == sent_) nextPoll_ = news ? lastSent_ : lastSent_ + kIdleInterval;
  if (sequence < taken_) return false;
  taken_ = sequence;
  retry_ = kShortestRetry;
  return true;
}

void PollSchedule::failed(std::uint64_t sequence, Time now) {
  if (sequence != sent_) return;  // a later request carries all that this one did
  nextPoll_ = now + retry_;
  retry_ = std::min(2 * retry_, kLongestRetry);
}

}  // namespace trainyard::run
