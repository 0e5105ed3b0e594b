#include "worker/backend/cuda/memory.h"

#include <algorithm>

#include "worker/backend/cuda/queue.h"

namespace trainyard::backend::cuda {

Memory::Memory(cudaStream_t stream) : stream_(stream), outsideGraphs_(makeStream(Priority::Normal)) {}

void* Memory::allocate(std::size_t bytes) {
  // No bytes would give a null pointer, and so a tensor that counts as left out.
  blocks_.push_back(allocateOnDevice(std::max<std::size_t>(bytes, 1)));
  bytes_ += bytes;
  return blocks_.back().get();
}

void* Memory::allocateZeros(std::size_t bytes) {
  void* block = allocate(bytes);
  if (bytes == 0) return block;
  // As part of a graph, the block would be cleared again by every replay.
  const bool capturing = isCapturing(stream_);
  check(cudaMemsetAsync(block, 0, bytes, capturing ? outsideGraphs_.get() : stream_), "clearing a tensor");
  if (capturing) check(cudaStreamSynchronize(outsideGraphs_.get()), "clearing a tensor");
  return block;
}

void* Memory::scratch(std::size_t bytes) {
  if (bytes > scratchBytes_) {
    // By doubling, the blocks that are left behind add up to less than this one.
    const std::size_t size = std::max(bytes, 2 * scratchBytes_);
    scratch_ = allocate(size);
    scratchBytes_ = size;
  }
  return scratch_;
}

Tensor Queue::scratch(DType dtype, std::int64_t rows, std::int64_t cols) const {
  Tensor tensor{nullptr, dtype, rows, cols};
  tensor.data = memory.scratch(tensor.bytes());
  return tensor;
}

}  // namespace trainyard::backend::cuda
