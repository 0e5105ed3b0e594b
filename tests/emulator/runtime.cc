#include <cuda_runtime.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "tests/emulator/stream.h"

struct EmulatedGraph {
  std::vector<std::function<void()>> nodes;
};

struct EmulatedExecutable : EmulatedGraph {};

struct EmulatedStream {
  std::deque<std::function<void()>> pending;
  std::size_t done = 0;
  std::unique_ptr<EmulatedGraph> capture;

  std::size_t end() const { return done + pending.size(); }

  void runUpTo(std::size_t position) {
    for (; done < position; ++done, pending.pop_front()) pending.front()();
  }
};

struct EmulatedEvent {
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
};

namespace {

std::set<cudaStream_t> streams;
std::map<const void*, std::size_t> allowedShared;

template <typename T>
cudaError_t give(T* result, T value) {
  *result = value;
  return cudaSuccess;
}

template <typename T>
cudaError_t destroy(T* handle) {
  delete handle;
  return cudaSuccess;
}

}  // namespace

namespace trainyard::emulator {

void enqueue(cudaStream_t stream, std::function<void()> work) {
  if (stream->capture) {
    stream->capture->nodes.push_back(std::move(work));
  } else {
    stream->pending.push_back(std::move(work));
  }
}

cudaError_t allowDynamicShared(const void* kernel, int bytes) {
  allowedShared[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, std::function<void()> call) {
  const auto within = [](std::size_t value, std::size_t most) { return value >= 1 && value <= most; };
  const auto& [grid, block, sharedBytes, stream] = config;
  if (!within(grid.x, 0x7FFFFFFF) || !within(grid.y, 0xFFFF) || !within(std::size_t{block.x} * block.y, 1024) ||
      grid.z != 1 || block.z != 1 || sharedBytes > allowedShared.emplace(kernel, 48 << 10).first->second) {
    return cudaErrorInvalidConfiguration;
  }
  enqueue(stream, [config, call = std::move(call)] { runGrid(config, call); });
  return cudaSuccess;
}

}  // namespace trainyard::emulator

using trainyard::emulator::enqueue;

const char* cudaGetErrorString(cudaError_t error) {
  constexpr const char* kTexts[] = {"no error", "out of memory", "invalid configuration", "illegal state",
                                    "operation not permitted when stream is capturing"};
  return kTexts[error];
}

cudaError_t cudaDriverGetVersion(int* version) { return give(version, 1); }
cudaError_t cudaGetDeviceCount(int* count) { return give(count, 1); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) { return give(properties, {"emulated"}); }

// Exactly so many bytes, for AddressSanitizer to guard, and all of them NaNs.
cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (posix_memalign(memory, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*memory, 0xFF, bytes);
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  for (cudaStream_t stream : streams) stream->runUpTo(stream->end());
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return cudaMalloc(memory, bytes); }
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  enqueue(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) { return give(lowest, *highest = 0); }

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
  return give(stream, *streams.insert(new EmulatedStream).first);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  stream->runUpTo(stream->end());
  streams.erase(stream);
  return destroy(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream->capture) return cudaErrorStreamCaptureUnsupported;
  stream->runUpTo(stream->end());
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return give(event, new EmulatedEvent); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return give(event, {stream, stream->end()}); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (event->stream) event->stream->runUpTo(event->position);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return give(status, stream->capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (stream->capture) return cudaErrorIllegalState;
  stream->capture = std::make_unique<EmulatedGraph>();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return stream->capture ? give(graph, stream->capture.release()) : cudaErrorIllegalState;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy(executable); }

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  return give(executable, new EmulatedExecutable{*graph});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  for (const auto& node : executable->nodes) enqueue(stream, node);
  return cudaSuccess;
}
