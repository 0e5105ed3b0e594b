#pragma once

#include <cuda_runtime_api.h>

#include "worker/backend/cuda/check.h"
#include "worker/backend/tensor.h"

namespace trainyard::backend::cuda {

class Memory;

// Where an operation puts its work. This header is light because nvcc reads it once for each file and architecture.
struct Queue {
  cudaStream_t stream;
  Memory& memory;

  // For the operation at hand: it holds anything, and overlaps what the call before gave.
  Tensor scratch(DType dtype, std::int64_t rows, std::int64_t cols) const;
};

}  // namespace trainyard::backend::cuda
