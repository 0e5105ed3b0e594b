#pragma once

#include <memory>

#include "worker/backend/cuda/queue.h"
#include "worker/backend/operands.h"

namespace trainyard::backend::cuda {

// Matrix products by cuBLASLt. Choosing a kernel costs more than running a small one, so each shape's choice is kept.
class Matmul {
 public:
  explicit Matmul(const Queue& queue);
  ~Matmul();

  // False, with nothing done, if cuBLASLt has no kernel for it: BF16 on a T4, for one.
  bool tryToRun(const Product& product);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trainyard::backend::cuda
