#pragma once

#include "worker/backend/tensor.h"

namespace trainyard::comm {

// Operations on a backend's tensors that all ranks make together, in the same order, from one thread each. They follow
// the backend's operations so far and run beside later ones, which must leave the tensors alone until finish().
class Collectives {
 public:
  virtual ~Collectives() = default;

  // In place, for F32 and F64. Every rank gets the same bits.
  virtual void startSum(const backend::Tensor& tensor) = 0;
  // From rank 0.
  virtual void startBroadcast(const backend::Tensor& tensor) = 0;
  // Makes the backend's later operations see the results. Throws PeerLost.
  virtual void finish() = 0;
};

// A world of one, where there is nothing to exchange.
class Alone final : public Collectives {
 public:
  void startSum(const backend::Tensor&) override {}
  void startBroadcast(const backend::Tensor&) override {}
  void finish() override {}
};

}  // namespace trainyard::comm
