#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "common/time.h"
#include "operator/controller/telemetry.h"
#include "operator/kube/work_queue.h"

namespace trainyard::controller {

inline Time now() { return std::chrono::system_clock::now(); }

inline std::optional<Time> earliest(const std::optional<Time>& a, const std::optional<Time>& b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

// Threads that reconcile the keys of one queue, from construction to destruction.
class Loop {
 public:
  // Whether the key can be worked on now.
  using Ready = std::function<bool(const std::string& key)>;
  // Returns when the key wants to be looked at again. Throws if it should be tried again after a pause.
  using Reconcile = std::function<std::optional<Time>(const std::string& key)>;

  // `resource` is for logs and metrics.
  Loop(const char* resource, kube::WorkQueue& queue, Telemetry& telemetry, Ready ready, Reconcile reconcile);
  ~Loop();

  std::pair<const std::string, std::size_t> depth() const { return {resource_, queue_.depth()}; }

 private:
  void addThread();
  std::optional<std::string> take();
  void work();

  const char* resource_;
  kube::WorkQueue& queue_;
  Telemetry& telemetry_;
  const Ready ready_;
  const Reconcile reconcile_;
  std::atomic<int> waiting_ = 0;
  std::stop_source stop_;
  std::mutex mutex_;  // guards the threads
  std::vector<std::jthread> threads_;
};

}  // namespace trainyard::controller
