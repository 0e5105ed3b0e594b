#pragma once

#include <map>
#include <memory>

#include "worker/backend/backend.h"

namespace trainyard::nn {

using backend::DType;
using backend::Tensor;

// Memory that returns to its pool with the last copy of this. Operations that were already started may still use it,
// since they end before any later one begins.
using Buffer = std::shared_ptr<const Tensor>;

// Activations and their gradients. It asks the backend for memory only until it holds enough for the largest step.
class Pool {
 public:
  explicit Pool(backend::Backend& backend) : backend_(backend) {}

  // Its content is undefined.
  Buffer take(DType dtype, std::int64_t rows, std::int64_t cols);
  Buffer takeLike(const Tensor& tensor) { return take(tensor.dtype, tensor.rows, tensor.cols); }

 private:
  struct Gap {
    std::size_t bytes;
    const std::byte* block;  // gaps of two blocks never merge, even where they touch
  };

  void release(std::byte* start, Gap gap);

  backend::Backend& backend_;
  std::map<std::byte*, Gap> gaps_;
  std::size_t heldBytes_ = 0;
};

}  // namespace trainyard::nn
