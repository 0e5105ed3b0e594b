#include "worker/comm/nccl/watchdog.h"

#include <string>
#include <utility>

#include "worker/comm/peer_lost.h"

namespace trainyard::comm {
namespace {

using backend::cuda::check;
using backend::cuda::Event;

constexpr std::chrono::milliseconds kPeriod(20);

}  // namespace

Watchdog::Watchdog(int gpu, std::chrono::milliseconds timeout, Fatal fatal)
    : timeout_(timeout), fatal_(fatal), thread_([this, gpu] { watch(gpu); }) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  closed_.notify_all();
  thread_.join();
}

void Watchdog::setHealthCheck(std::function<void()> check) {
  const std::lock_guard lock(mutex_);
  healthCheck_ = std::move(check);
}

void Watchdog::begin() {
  const std::lock_guard lock(mutex_);
  if (watches_.empty() || watches_.back().done) watches_.push_back({after(timeout_)});
}

void Watchdog::endAfter(cudaStream_t stream) {
  begin();
  Event event;
  std::unique_lock lock(mutex_);
  if (!spareEvents_.empty()) {
    event = std::move(spareEvents_.back());
    spareEvents_.pop_back();
  }
  lock.unlock();  // the driver may block
  if (!event) event = backend::cuda::makeEvent();
  check(cudaEventRecord(event.get(), stream), "marking a collective's end");
  lock.lock();
  watches_.back().done = std::move(event);
}

void Watchdog::watch(int gpu) {
  try {
    check(cudaSetDevice(gpu), "opening the GPU");
    std::unique_lock lock(mutex_);
    while (!closed_.wait_for(lock, kPeriod, [&] { return closing_; })) inspect();
  } catch (const std::exception& error) {
    fatal_(error);
  }
}

void Watchdog::inspect() {
  while (!watches_.empty() && watches_.front().done) {
    const cudaError_t status = cudaEventQuery(watches_.front().done.get());
    if (status == cudaErrorNotReady) break;
    check(status, "computing");
    spareEvents_.push_back(std::move(watches_.front().done));
    watches_.pop_front();
    if (!watches_.empty()) watches_.front().deadline = after(timeout_);  // the host may be many steps ahead
  }
  if (watches_.empty()) return;
  if (healthCheck_) healthCheck_();
  if (std::chrono::steady_clock::now() > watches_.front().deadline) {
    throw PeerLost("NCCL waited " + std::to_string(timeout_.count() / 1000) + " s for the other ranks");
  }
}

}  // namespace trainyard::comm
