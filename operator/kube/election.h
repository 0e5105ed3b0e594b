#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "operator/kube/client.h"

namespace trainyard::kube {

// One process's part in choosing a leader with a Lease. No two clocks are compared: a standby takes a lease that it
// has itself seen unchanged for the whole duration, and the leader acts for two thirds of that, counted from before it
// sent its last renewal.
class Election {
 public:
  using Clock = std::chrono::steady_clock;

  struct Options {
    std::string namespaceName;
    std::string lease;
    // A name that no two living processes share, such as a pod's. A lease that was held under it is taken at once.
    // If empty, no lease is.
    std::string replica;
    std::chrono::seconds duration{15};
  };

  // A leader that cannot renew stays Leader, though it may not act. If it renews after all, nobody has led in between.
  enum class Role { Standby, Leader, Deposed };

  Election(Transport& transport, Options options, std::function<Clock::time_point()> now = Clock::now);

  // Looks at the lease, or renews it. Returns the pause until the next call. One thread calls this and release().
  Clock::duration step();

  // Lets a standby take over at once. Call resign() first, and let the requests that are under way end.
  void release();

  // The rest is safe to use from many threads.

  // Ask before each action: a process that was frozen learns only here that its time is up.
  bool mayAct() const { return !resigned_ && now_() < actUntil_.load(); }
  void resign() { resigned_ = true; }
  Role role() const { return role_; }
  bool hasSeenLease() const { return hasSeenLease_; }

 private:
  void campaign();
  void renew();
  Result claim(nlohmann::json lease);
  Result ask(Request request);
  void complain(const Result& result);

  Transport& transport_;
  const Options options_;
  const std::function<Clock::time_point()> now_;
  const std::string identity_;  // "<replica>_<random>"
  const std::string path_;

  nlohmann::json lease_;  // as last seen
  Clock::time_point unchangedSince_;
  std::chrono::seconds askedToWait_{0};
  std::string complaint_;

  std::atomic<Role> role_ = Role::Standby;
  std::atomic<Clock::time_point> actUntil_ = Clock::time_point::min();
  std::atomic<bool> resigned_ = false;
  std::atomic<bool> hasSeenLease_ = false;
};

}  // namespace trainyard::kube
