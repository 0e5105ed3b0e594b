#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "worker/comm/collectives.h"
#include "worker/comm/rendezvous.h"

namespace trainyard::comm {

// Sums through memory that a group's ranks share, which spares the kernel's copies and page allocations of a loopback
// connection.
class SharedSum {
 public:
  // All of the group call this. They all get null unless each can map the memory, as on one machine and in one pod.
  static std::unique_ptr<SharedSum> open(Rendezvous& rendezvous, const Group& group);

  SharedSum(const Group& group, std::shared_ptr<std::byte> memory);

  // In place, and with the same bits for every rank. `meet` returns once all ranks have called it.
  void sum(float* values, std::size_t count, const std::function<void()>& meet);

 private:
  // What `writer` has to say about the part that `owner` sums: its own values, or the sum if it is the owner.
  float* cell(int writer, int owner) const;

  int rank_;
  int size_;
  std::size_t cellSize_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace trainyard::comm
