#pragma once

#include "worker/backend/cuda/cuda_backend.h"
#include "worker/comm/device_module.h"

namespace trainyard::comm {

// Collectives on a stream of their own, beside the backend's. No call waits for the GPU, and all can be captured in a
// graph.
std::unique_ptr<Collectives> connectNccl(backend::cuda::CudaBackend& backend, Rendezvous& rendezvous,
                                         const Group& group, Fatal fatal);

}  // namespace trainyard::comm
