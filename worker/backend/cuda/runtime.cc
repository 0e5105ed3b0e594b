#include "worker/backend/cuda/runtime.h"

#include <stdexcept>
#include <string>

namespace trainyard::backend::cuda {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

Stream makeStream(Priority priority) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "making a stream");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority == Priority::Highest ? highest : lowest),
        "making a stream");
  return Stream(stream);
}

Event makeEvent() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return Event(event);
}

bool isCapturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "capturing a graph");
  return status != cudaStreamCaptureStatusNone;
}

DeviceMemory allocateOnDevice(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("CUDA out of memory for a tensor of " + std::to_string(bytes) +
                             " bytes; use a smaller model or batch");
  }
  check(status, "allocating memory");
  return DeviceMemory(memory);
}

PinnedMemory allocatePinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
  return PinnedMemory(memory);
}

}  // namespace trainyard::backend::cuda
