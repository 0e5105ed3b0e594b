#pragma once

#include <cuda_runtime_api.h>

#include <functional>

namespace trainyard::emulator {

// The work is done as late as possible, when the host waits for it, so that a missing wait gives a wrong result. If the
// stream is being captured, it goes into the graph instead.
void enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace trainyard::emulator
