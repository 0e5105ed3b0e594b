// The GPU's work between matrix products. Each function queues one kernel; backend.h says what it computes.
#pragma once

#include <cuda_runtime_api.h>

#include "worker/backend/arithmetic.h"
#include "worker/backend/tensor.h"

namespace trainyard::backend::cuda::kernels {

void bytesToUnit(cudaStream_t stream, const Tensor& bytes, const Tensor& out);

// Takes dy back through the activation, in place, and sums its rows into dBias.
void biasGradient(cudaStream_t stream, const Tensor& y, Activation activation, const Tensor& dy, const Tensor& dBias);

void crossEntropy(cudaStream_t stream, const Tensor& logits, const Tensor& labels, const Tensor& totals,
                  const Tensor& gradient, float scale);

void sgd(cudaStream_t stream, const SgdStep& step, const Tensor& gradients, const Tensor& weights,
         const Tensor& velocities);

}  // namespace trainyard::backend::cuda::kernels
