// Runs a kernel: block after block, with a fiber for each thread.
//
// The order is as unkind as CUDA allows. A warp runs on until it meets a barrier, and a lane until it meets the others,
// and every other block goes through them backwards. So a missing barrier gives a wrong result.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <functional>

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace trainyard::emulator {

constexpr int kLanes = 32;

// A place in a kernel's source. As a default argument, it is the caller's.
struct Site {
  Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
  bool operator==(const Site&) const = default;

  const char* file;
  int line;
};

// Ends the process.
[[noreturn]] void fail(const char* what, const Site& site);

void runGrid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel);

// The rest is for a kernel's threads.

void meetBlock(const Site& site);

// Once all lanes have come, `step` runs once, with what each of them brought.
using Lanes = std::array<void*, kLanes>;
void meetWarp(void (*step)(const Lanes&), void* brought, const Site& site);

// The block's shared memory under this key. It starts as NaNs, and AddressSanitizer guards its ends.
void* sharedMemory(const void* key, std::size_t bytes, std::size_t alignment);
void* dynamicSharedMemory();
bool isShared(const void* address);

// Until finishCopies(), the target holds NaNs. A null source gives zeros.
void startCopy(void* to, const void* from, std::size_t bytes);
void finishCopies();

}  // namespace trainyard::emulator
