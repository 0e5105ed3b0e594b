#pragma once

#include <cuda_runtime_api.h>

namespace trainyard::backend::cuda {

// Throws std::runtime_error unless `status` is success. `doing` continues "CUDA failed while".
void check(cudaError_t status, const char* doing);

}  // namespace trainyard::backend::cuda
