#include "operator/controller/loop.h"

#include <spdlog/spdlog.h>

#include "operator/kube/log_scope.h"

namespace trainyard::controller {

using namespace std::chrono_literals;

Loop::Loop(const char* resource, kube::WorkQueue& queue, Telemetry& telemetry, Ready ready, Reconcile reconcile)
    : resource_(resource),
      queue_(queue),
      telemetry_(telemetry),
      ready_(std::move(ready)),
      reconcile_(std::move(reconcile)) {
  addThread();
}

Loop::~Loop() {
  {
    const std::lock_guard lock(mutex_);
    stop_.request_stop();
  }
  threads_.clear();
}

void Loop::addThread() {
  const std::lock_guard lock(mutex_);
  if (!stop_.stop_requested() && threads_.size() < queue_.threads()) threads_.emplace_back([this] { work(); });
}

// One is always left to wait. Threads start only as they are needed, since each keeps a stack and a cache of memory.
std::optional<std::string> Loop::take() {
  ++waiting_;
  auto key = queue_.take(stop_.get_token());
  if (--waiting_ == 0) addThread();
  return key;
}

void Loop::work() {
  while (const auto key = take()) {
    if (!ready_(*key)) {
      queue_.add(*key, 200ms);
      queue_.done(*key);
      continue;
    }
    const kube::LogScope scope(resource_, *key);
    const auto began = std::chrono::steady_clock::now();
    bool failed = false;
    try {
      if (const auto again = reconcile_(*key)) queue_.add(*key, std::max<Time::duration>(*again - now(), 0s));
      queue_.done(*key);
    } catch (const std::exception& error) {
      failed = true;
      spdlog::warn("{}; trying again in {} ms", error.what(), queue_.failed(*key).count());
    }
    telemetry_.countReconcile(resource_, std::chrono::steady_clock::now() - began, failed);
  }
}

}  // namespace trainyard::controller
