#pragma once

#include <array>
#include <initializer_list>

#include "worker/backend/cpu/memory.h"
#include "worker/backend/tensor.h"

namespace trainyard::backend::cpu {

// Lets an operation that knows only F32 work on 16-bit tensors, through stand-ins. When this goes out of scope, the
// outputs are rounded into their own memory. Tensors that are F32, or left out, stand for themselves.
class Widened {
 public:
  static constexpr std::size_t kMostTensors = 5;
  using Room = std::array<Scratch, kMostTensors>;

  explicit Widened(Room& room) : room_(room) {}
  Widened(const Widened&) = delete;
  Widened& operator=(const Widened&) = delete;
  ~Widened();

  // A tensor that is both, in either order, has one stand-in.
  Tensor input(const Tensor& tensor);
  Tensor output(const Tensor& tensor);

  // The same for the members of a struct.
  template <typename Operands>
  Operands operands(Operands given, std::initializer_list<Tensor Operands::*> inputs,
                    Tensor Operands::*result = nullptr) {
    for (const auto member : inputs) given.*member = input(given.*member);
    if (result) given.*result = output(given.*result);
    return given;
  }

 private:
  struct StandIn {
    Tensor narrow;
    Tensor wide;
    bool written = false;
  };

  StandIn& standInFor(const Tensor& tensor);

  Room& room_;
  std::array<StandIn, kMostTensors> standIns_;
};

}  // namespace trainyard::backend::cpu
