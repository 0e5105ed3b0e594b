// Our own kernels. Each function only queues work; backend.h says what it computes. Sums are formed in a fixed order,
// so that a run can be repeated, except in lookUpBackward().
#pragma once

#include "worker/backend/cuda/queue.h"
#include "worker/backend/operands.h"

namespace trainyard::backend::cuda::kernels {

// elementwise.cu
void convert(const Queue& queue, const Tensor& from, const Tensor& to);
void dropAndAdd(const Queue& queue, const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out);
void activate(const Queue& queue, Activation kind, const Tensor& x, const Tensor& y);
void activateBackward(const Queue& queue, Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx);

// products.cu
// Many times slower than cuBLASLt, but takes any product on any GPU.
void multiply(const Queue& queue, const Product& product);
void multiplySparse(const Queue& queue, const SparseMatrix& matrix, const Tensor& x, const Tensor& bias,
                    const Tensor& out);

// sums.cu
void sumRows(const Queue& queue, const Tensor& x, const Tensor& sums);
void sumSquares(const Queue& queue, const Tensor& values, const Tensor& total);
// sumRows() for a few columns of F64.
void sumRowsOfDoubles(const Queue& queue, const Tensor& x, const Tensor& sums);

// lookup.cu
void lookUp(const Queue& queue, const Lookup& lookup);
void lookUpBackward(const Queue& queue, const Tensor& indices, const Tensor& dy, const Tensor& dTable);

// layer_norm.cu
void layerNorm(const Queue& queue, const LayerNorm& norm);
void layerNormBackward(const Queue& queue, const LayerNorm& norm, const NormGradients& gradients);

// channels.cu. A row is as many channels, one after the other, as the parameter has values.
void batchNorm(const Queue& queue, const BatchNorm& norm);
void batchNormBackward(const Queue& queue, const BatchNorm& norm, const NormGradients& gradients);
// `x` is F32, and may be `y`.
void addToChannels(const Queue& queue, const Tensor& x, const Tensor& bias, const Tensor& y);
// Adds to `sums`.
void sumChannels(const Queue& queue, const Tensor& x, const Tensor& sums);

// pooling.cu
void pool(const Queue& queue, const Pooling& pooling);
void poolBackward(const Queue& queue, const Pooling& pooling, const Tensor& dy, const Tensor& dx);

// attention.cu
void attend(const Queue& queue, const Attention& attention);
void attendBackward(const Queue& queue, const Attention& attention, const Tensor& dOut, const Tensor& dQkv);

// loss.cu
void loss(const Queue& queue, const Loss& loss);

// optimizer.cu
void beginUpdate(const Queue& queue, const UpdateRule& rule, const Tensor& lr, const Tensor& state);
void update(const Queue& queue, const Update& update);

}  // namespace trainyard::backend::cuda::kernels
