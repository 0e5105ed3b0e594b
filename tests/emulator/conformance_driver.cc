// conformance_driver_emulated: the conformance suite's way to the CUDA backend, run on the host.
#include "tests/oracle/driver/operations.h"
#include "worker/backend/cuda/cuda_backend.h"

int main() {
  trainyard::backend::cuda::CudaBackend backend(0);
  trainyard::conformance::serveCases(backend);
}
