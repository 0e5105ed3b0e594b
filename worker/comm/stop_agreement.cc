#include "worker/comm/stop_agreement.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace trainyard::comm {

StopAgreement::StopAgreement(Rendezvous& rendezvous, std::int64_t stepsDone)
    : rendezvous_(rendezvous), begun_(stepsDone) {
  if (rendezvous.world().size == 1) return;
  thread_ = std::thread([this, own = rendezvous.connectAgain()] {
    try {
      watch(*own);
    } catch (const std::runtime_error&) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
    decided_.notify_all();
  });
}

StopAgreement::~StopAgreement() {
  request();
  if (thread_.joinable()) thread_.join();
}

void StopAgreement::request() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(requested_, true)) return;
  if (thread_.joinable()) {
    rendezvous_.set("stop", "");
  } else {
    lastStep_ = begun_;
  }
}

bool StopAgreement::requested() {
  const std::lock_guard lock(mutex_);
  return requested_;
}

bool StopAgreement::mayBegin(std::int64_t step) {
  std::unique_lock lock(mutex_);
  if (requested_) {
    decided_.wait(lock, [&] { return lastStep_ || failure_; });
    if (!lastStep_) std::rethrow_exception(failure_);
    if (step > *lastStep_) return false;
  }
  begun_ = step;
  return true;
}

void StopAgreement::watch(Rendezvous& own) {
  own.waitForEver("stop");
  std::unique_lock lock(mutex_);
  requested_ = true;
  std::int64_t last = begun_;
  lock.unlock();

  const World& world = own.world();
  if (world.rank != 0) own.set("stop/" + std::to_string(world.rank), std::to_string(last));
  for (int rank = 1; world.rank == 0 && rank < world.size; ++rank) {
    last = std::max<std::int64_t>(last, std::stoll(own.get("stop/" + std::to_string(rank))));
  }
  last = std::stoll(own.fromRankZero("stop/last", std::to_string(last)));
  lock.lock();
  lastStep_ = last;
}

}  // namespace trainyard::comm
