#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

namespace trainyard::kube {

// Keys that need work, in the order in which they fall due. A key is in it at most once, at the earliest time asked
// for, and is never given to two threads at once. Safe to use from many threads.
class WorkQueue {
 public:
  using Clock = std::chrono::steady_clock;

  void add(const std::string& key, Clock::duration delay = {});

  // Waits for a key, which is then the caller's until it calls done or failed. Nothing after a stop.
  std::optional<std::string> take(const std::stop_token& stop);

  // The same without waiting, at a time of the caller's choice.
  std::optional<std::string> tryTake(Clock::time_point now);

  void done(const std::string& key);

  // Queues the key again after a pause that doubles with each failure in a row, from 20 ms to 15 s. Returns the pause.
  std::chrono::milliseconds failed(const std::string& key);

 private:
  void schedule(const std::string& key, Clock::time_point due);
  void release(const std::string& key);
  std::optional<std::string> takeDue(Clock::time_point now);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Clock::time_point> due_;
  std::set<std::pair<Clock::time_point, std::string>> waiting_;  // those of due_ that no thread holds
  std::set<std::string> held_;
  std::map<std::string, int> failures_;
};

}  // namespace trainyard::kube
