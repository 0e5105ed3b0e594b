// When to send the next report, and which answers to believe. Pure.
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

  void stateChanged() { stateChanged_ = true; }
  void metricsChanged() { metricsChanged_ = true; }

  // When the next request is due.
  Time due() const;

  // Returns the request's sequence number.
  std::uint64_t send(Time now);

  // `news`: the answer is not the order that the request said it held. Returns false if a later answer came first.
  bool answered(std::uint64_t sequence, bool news);

  void failed(std::uint64_t sequence, Time now);

 private:
  bool stateChanged_ = false;
  bool metricsChanged_ = false;
  std::uint64_t sent_ = 0;
  std::uint64_t taken_ = 0;
  Time lastSent_;
  Time nextPoll_;  // kNever while the latest request is out
  std::chrono::milliseconds retry_ = kShortestRetry;
};

}  // namespace trainyard::run
