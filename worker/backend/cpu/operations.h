// The CPU's operations, as backend.h describes them. Except in convert() and update(), every T is F32 here.
#pragma once

#include "worker/backend/cpu/memory.h"
#include "worker/backend/operands.h"

namespace trainyard::backend::cpu {

// elementwise.cc
void convert(const Tensor& from, const Tensor& to);
void dropAndAdd(const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out);
void activate(Activation kind, const Tensor& x, const Tensor& y);
void activateBackward(Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx);

// product.cc
void multiply(const Product& product);

// rows.cc
void multiplySparse(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out);
void sumRows(const Tensor& x, const Tensor& sums);
void lookUp(const Lookup& lookup);
void lookUpBackward(const Tensor& indices, const Tensor& dy, const Tensor& dTable);

// layer_norm.cc
void layerNorm(const LayerNorm& norm);
void layerNormBackward(const LayerNorm& norm, const NormGradients& gradients, Scratch& scratch);

// batch_norm.cc
void batchNorm(const BatchNorm& norm, Scratch& scratch);
void batchNormBackward(const BatchNorm& norm, const NormGradients& gradients, Scratch& scratch);

// pooling.cc
void pool(const Pooling& pooling);
void poolBackward(const Pooling& pooling, const Tensor& dy, const Tensor& dx);

// attention.cc
void attend(const Attention& attention, Scratch& scratch);
void attendBackward(const Attention& attention, const Tensor& dOut, const Tensor& dQkv, Scratch& scratch);

// loss.cc
void loss(const Loss& loss, Scratch& scratch);

// optimizer.cc
void sumSquares(const Tensor& values, const Tensor& total, Scratch& scratch);
void update(const Update& update);

}  // namespace trainyard::backend::cpu
