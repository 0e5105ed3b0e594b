// The layers. Each computes its output, and records its backward step in the pass.
#pragma once

#include "worker/nn/pass.h"

namespace trainyard::nn {

struct Linear {
  Parameter weight;  // outputs × inputs
  Parameter bias;
  bool transposed = false;  // inputs × outputs, as in GPT-2 and DGL
  bool relu = false;
};

struct Norm {
  Parameter weight;
  Parameter bias;
  double eps = 0;

  // Only for batches.
  Parameter runningMean;
  Parameter runningVariance;
  double momentum = 0;
};

struct Convolution {
  Parameter weight;
  Parameter bias;
  backend::Window window;
};

struct Attention {
  std::int64_t heads = 0;
  bool causal = false;
  double dropout = 0;
};

// The batch's samples, in the type of the activations.
Value samples(Pass& pass);

Value linear(Pass& pass, const Value& x, const Linear& layer);
// residual + dropout(linear(x))
Value linearOnto(Pass& pass, const Value& x, const Linear& layer, double dropout, const Value& residual);
Value activate(Pass& pass, const Value& x, backend::Activation kind);
Value dropout(Pass& pass, const Value& x, double probability);

Value layerNorm(Pass& pass, const Value& x, const Norm& layer);
Value batchNorm(Pass& pass, const Value& x, const Norm& layer);

Value convolve(Pass& pass, const Value& x, const Convolution& layer);
Value pool(Pass& pass, const Value& x, backend::Pooling::Kind kind, const backend::Window& window);

// A row of the table for each token, plus `addend` if that has data.
Value embed(Pass& pass, const Parameter& table, const Tensor& indices, const Value& addend);
// The rows that the batch needs logits for.
Value pick(Pass& pass, const Value& x);
Value attend(Pass& pass, const Value& qkv, const Attention& layer);

// Mixes each node with its neighbours, and adds the bias.
Value propagate(Pass& pass, const Value& x, const Parameter& bias);

}  // namespace trainyard::nn
