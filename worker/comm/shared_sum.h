#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>

#include "common/descriptor.h"
#include "worker/comm/collectives.h"
#include "worker/comm/rendezvous.h"

namespace trainyard::comm {

// Sums through memory that a group's ranks share, in the caller's thread. Over a loopback connection the kernel's
// copies, and above all the waking of threads, take a third of a small model's step.
class SharedSum {
 public:
  // All of the group call this. They all get null unless each can map the memory, as on one machine and in one pod.
  static std::unique_ptr<SharedSum> open(Rendezvous& rendezvous, const Group& group);

  // In place, and with the same bits for every rank. Throws PeerLost.
  void sum(std::span<float> values);

 private:
  struct alignas(64) Seat {
    std::atomic<std::uint64_t> meetings;
  };

  SharedSum(const Group& group, std::chrono::milliseconds timeout);

  bool map(const std::string& path, const std::string& name);
  void meet();
  bool isAlive(int rank) const;

  // What `writer` has to say about the part that `owner` sums: its own values, or the sum if it is the owner.
  float* cell(int writer, int owner) const;

  int rank_;
  int size_;
  std::size_t cellSize_;
  std::chrono::milliseconds timeout_;
  Descriptor file_;              // each rank locks the byte of its number, until it ends
  std::shared_ptr<Seat> seats_;  // one for each rank; the cells follow
};

}  // namespace trainyard::comm
