#pragma once

#include <memory>

#include "worker/backend/backend.h"

namespace trainyard::backend {

// Matrix products from oneDNN, and vector loops for the rest. Its tensors are ordinary memory.
std::unique_ptr<Backend> openCpuBackend();

}  // namespace trainyard::backend
