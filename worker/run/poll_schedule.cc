#include "worker/run/poll_schedule.h"

#include <algorithm>

namespace trainyard::run {

Time PollSchedule::due() const {
  Time wanted = stateChanged_ ? Time() : nextPoll_;
  if (metricsChanged_) wanted = std::min(wanted, lastSent_ + kMetricsInterval);
  return std::max({wanted, throttledUntil_, paidUntil_ - (kBurst - 1) * kPace});
}

std::uint64_t PollSchedule::send(Time now) {
  stateChanged_ = metricsChanged_ = false;
  lastSent_ = now;
  paidUntil_ = std::max(paidUntil_, now) + kPace;
  nextPoll_ = kNever;
  return ++sent_;
}

void PollSchedule::answered(std::uint64_t sequence, bool news) {
  if (sequence == sent_) nextPoll_ = news ? lastSent_ : lastSent_ + kIdleInterval;
  retry_ = kShortestRetry;
  standbys_ = 0;
}

void PollSchedule::failed(Time now) {
  nextPoll_ = now + retry_;
  retry_ = std::min(2 * retry_, kLongestRetry);
}

bool PollSchedule::metStandby(Time now) {
  if (standbys_ == kPromptRetries) {
    failed(now);
    return false;
  }
  ++standbys_;
  paidUntil_ -= kPace;  // the leader has not seen it
  nextPoll_ = now + kPromptRetry;
  return true;
}

void PollSchedule::throttled(Time now, std::chrono::seconds wait) {
  throttledUntil_ = now + std::clamp(wait, std::chrono::seconds(1), kLongestThrottle);
  stateChanged_ = true;
}

}  // namespace trainyard::run
