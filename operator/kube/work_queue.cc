#include "operator/kube/work_queue.h"

#include "operator/kube/backoff.h"

namespace trainyard::kube {

using namespace std::chrono_literals;

void WorkQueue::add(const std::string& key, Clock::duration delay) {
  const std::lock_guard lock(mutex_);
  schedule(key, Clock::now() + delay);
}

std::optional<std::string> WorkQueue::take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto nextDue = [this] { return waiting_.empty() ? Clock::time_point::max() : waiting_.begin()->first; };
  while (!stop.stop_requested()) {
    if (auto key = takeDue(Clock::now())) return key;
    const auto due = nextDue();
    changed_.wait_until(lock, stop, std::min(due, Clock::now() + 1h), [&] { return nextDue() < due; });
  }
  return std::nullopt;
}

std::optional<std::string> WorkQueue::tryTake(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  return takeDue(now);
}

void WorkQueue::done(const std::string& key) {
  const std::lock_guard lock(mutex_);
  failures_.erase(key);
  release(key);
}

std::chrono::milliseconds WorkQueue::failed(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto pause = backoff(++failures_[key], 20ms, 15s);
  schedule(key, Clock::now() + pause);
  release(key);
  return pause;
}

void WorkQueue::schedule(const std::string& key, Clock::time_point due) {
  const auto [entry, fresh] = due_.emplace(key, due);
  if (!fresh && entry->second <= due) return;
  waiting_.erase({entry->second, key});
  entry->second = due;
  if (held_.contains(key)) return;
  waiting_.emplace(due, key);
  changed_.notify_all();
}

void WorkQueue::release(const std::string& key) {
  held_.erase(key);
  if (const auto entry = due_.find(key); entry != due_.end()) {
    waiting_.emplace(entry->second, key);
    changed_.notify_all();
  }
}

std::optional<std::string> WorkQueue::takeDue(Clock::time_point now) {
  if (waiting_.empty() || waiting_.begin()->first > now) return std::nullopt;
  std::string key = waiting_.extract(waiting_.begin()).value().second;
  due_.erase(key);
  held_.insert(key);
  return key;
}

}  // namespace trainyard::kube
