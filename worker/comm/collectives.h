#pragma once

#include <string>

#include "worker/backend/tensor.h"

namespace trainyard::comm {

// Some of the ranks, numbered among themselves. The name differs from that of every other group.
struct Group {
  std::string name;
  int rank = 0;
  int size = 1;
};

// Operations on a backend's tensors that a group's ranks make together, in the same order, from one thread each. They
// follow the backend's operations so far and run beside later ones, which must leave the tensors alone until finish().
class Collectives {
 public:
  virtual ~Collectives() = default;

  // In place, for F32 and F64. Every rank gets the same bits.
  virtual void startSum(const backend::Tensor& tensor) = 0;
  // For tensors that divide into one equal part for each rank. The first leaves the sum only in a rank's own part; the
  // second fills each part from its rank.
  virtual void startSumOfParts(const backend::Tensor& tensor) = 0;
  virtual void startGather(const backend::Tensor& tensor) = 0;
  // From rank 0.
  virtual void startBroadcast(const backend::Tensor& tensor) = 0;
  // With one other rank alone, and both ways at once. Either tensor may be empty.
  virtual void startExchange(int peer, const backend::Tensor& send, const backend::Tensor& receive) = 0;
  // Makes the backend's later operations see the results. Throws PeerLost. Operations that the backend replays have no
  // deadline until this is called after them.
  virtual void finish() = 0;
};

// A group of one, where there is nothing to exchange.
class Alone final : public Collectives {
 public:
  void startSum(const backend::Tensor&) override {}
  void startSumOfParts(const backend::Tensor&) override {}
  void startGather(const backend::Tensor&) override {}
  void startBroadcast(const backend::Tensor&) override {}
  void startExchange(int, const backend::Tensor&, const backend::Tensor&) override {}
  void finish() override {}
};

}  // namespace trainyard::comm
