// When to send the next report. Pure.
#pragma once

#include <cstdint>

#include "worker/run/clock.h"

namespace trainyard::run {

// One request is always out, held by the operator. A change goes out as a second request, which releases the first.
class PollSchedule {
 public:
  static constexpr std::chrono::milliseconds kShortestRetry{50};
  static constexpr std::chrono::milliseconds kLongestRetry{1000};
  static constexpr std::chrono::milliseconds kMetricsInterval{1000};
  static constexpr std::chrono::milliseconds kIdleInterval{200};  // against an operator that holds no polls

  // Each new connection has an even chance of reaching the standby, so a few refusals in a row mean nothing.
  static constexpr int kPromptRetries = 10;
  static constexpr std::chrono::milliseconds kPromptRetry{10};

  // Half of what the operator allows a pod: 10 a second, and 30 at once.
  static constexpr std::chrono::milliseconds kPace{200};
  static constexpr int kBurst = 15;
  static constexpr std::chrono::seconds kLongestThrottle{30};

  void stateChanged() { stateChanged_ = true; }
  void metricsChanged() { metricsChanged_ = true; }

  // When the next request is due.
  Time due() const;

  // Returns the request's sequence number.
  std::uint64_t send(Time now);

  // `news`: the answer is not the order that the request said it held.
  void answered(std::uint64_t sequence, bool news);

  void failed(Time now);

  // A 503. Returns whether that is still to be expected of a healthy pair of replicas.
  bool metStandby(Time now);

  // A 429. Not even a change of state goes out before `wait` is over.
  void throttled(Time now, std::chrono::seconds wait);

 private:
  bool stateChanged_ = false;
  bool metricsChanged_ = false;
  std::uint64_t sent_ = 0;
  Time lastSent_;
  Time nextPoll_;   // kNever while the latest request is out
  Time paidUntil_;  // each request costs kPace, and may be up to kBurst of them in debt
  Time throttledUntil_;
  int standbys_ = 0;  // since the last answer
  std::chrono::milliseconds retry_ = kShortestRetry;
};

}  // namespace trainyard::run
