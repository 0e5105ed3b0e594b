#pragma once

#include <array>

#include "worker/backend/cuda/runtime.h"

namespace trainyard::backend::cuda {

// Copies to the GPU through a ring of pinned buffers, so that the host prepares the next batches while the GPU works.
// It waits only when it is a whole ring ahead.
class Uploader {
 public:
  explicit Uploader(cudaStream_t stream);

  void upload(const void* host, void* device, std::size_t bytes);

 private:
  // Even the smallest upload takes a slot, and a step makes one.
  static constexpr std::size_t kSlots = 128;
  static constexpr std::size_t kSlotBytes = 256 << 10;

  cudaStream_t stream_;
  PinnedMemory ring_;
  std::array<Event, kSlots> copied_;
  std::size_t next_ = 0;
};

}  // namespace trainyard::backend::cuda
