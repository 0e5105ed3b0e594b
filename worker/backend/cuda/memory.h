#pragma once

#include <vector>

#include "worker/backend/cuda/runtime.h"

namespace trainyard::backend::cuda {

// All that a backend takes of its GPU's memory. Nothing is given back before the end, since a graph may refer to it.
class Memory {
 public:
  explicit Memory(cudaStream_t stream);

  // Holds anything.
  void* allocate(std::size_t bytes);
  // Holds zeros for what the stream does next.
  void* allocateZeros(std::size_t bytes);
  // The same block for every call, until one needs a larger.
  void* scratch(std::size_t bytes);

  std::size_t bytes() const { return bytes_; }

 private:
  cudaStream_t stream_;
  Stream outsideGraphs_;
  std::vector<DeviceMemory> blocks_;
  std::size_t bytes_ = 0;
  void* scratch_ = nullptr;
  std::size_t scratchBytes_ = 0;
};

}  // namespace trainyard::backend::cuda
