// Ownership for CUDA's runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "worker/backend/cuda/check.h"

namespace trainyard::backend::cuda {

template <auto destroy>
struct Destroy {
  template <typename T>
  void operator()(T* handle) const {
    destroy(handle);
  }
};

// Owns a handle of a C interface.
template <typename Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using DeviceMemory = Owned<void*, cudaFree>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

enum class Priority { Normal, Highest };

Stream makeStream(Priority priority);
Event makeEvent();
bool isCapturing(cudaStream_t stream);
DeviceMemory allocateOnDevice(std::size_t bytes);
PinnedMemory allocatePinned(std::size_t bytes);

}  // namespace trainyard::backend::cuda
