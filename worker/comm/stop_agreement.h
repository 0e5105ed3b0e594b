#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "worker/comm/rendezvous.h"

namespace trainyard::comm {

// Lets any rank have all of them stop after the same step: the latest that one has begun. Until then it costs nothing,
// since only a thread of its own waits at the store. That thread also answers for a rank that is inside a collective.
class StopAgreement {
 public:
  StopAgreement(Rendezvous& rendezvous, std::int64_t stepsDone);
  // Every rank must get here, unless its process ends.
  ~StopAgreement();

  void request();
  // By any rank.
  bool requested();
  // False if the ranks stop before this step. Throws PeerLost.
  bool mayBegin(std::int64_t step);

 private:
  void watch(Rendezvous& own);

  Rendezvous& rendezvous_;

  std::mutex mutex_;  // guards the members below
  std::condition_variable decided_;
  std::int64_t begun_;
  bool requested_ = false;
  std::optional<std::int64_t> lastStep_;
  std::exception_ptr failure_;

  std::thread thread_;
};

}  // namespace trainyard::comm
