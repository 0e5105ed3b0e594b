// The operands of a backend's operations.
//
// Tensors marked T share one type, which is F32, F16 or BF16. Sums and products are formed in single precision at
// least. Unmarked tensors are F32. An optional tensor is left out by leaving it empty. Gradients of parameters are
// added to; all other results are overwritten, whatever they held. Tensors do not overlap unless it says that they may.
#pragma once

#include "worker/backend/tensor.h"
#include "worker/backend/update.h"

namespace trainyard::backend {

// out = relu?(a b + bias + addend). The product may be rounded to the type of `out` first, as cuBLASLt sometimes does.
struct Product {
  Tensor a;  // T
  bool transposeA = false;
  Tensor b;  // T
  bool transposeB = false;
  Tensor bias;    // T, optional; only if `out` is T
  Tensor addend;  // of the type of `out`, optional; may be `out`
  bool relu = false;
  Tensor out;  // T or F32
};

struct Dropout {
  float probability = 0;  // at 0 the rest is not read
  Tensor seed;            // two I32
  std::uint32_t site = 0;
  std::int64_t firstIndex = 0;  // of the first element, for dropoutFactor()
};

// Rows of a table, by number. Row i of the result is row indices[i % indices.size()].
struct Lookup {
  Tensor table;    // T or F32
  Tensor indices;  // I32
  Tensor addend;   // T, optional
  Tensor out;      // T
};

// Each row on its own.
struct LayerNorm {
  Tensor x;  // T
  Tensor weight;
  Tensor bias;
  float eps = 0;
  Tensor statistics;  // rows × 2: the mean, and 1 / sqrt(variance + eps). The backward pass reads them
  Tensor y;           // T; not needed by the backward pass
};

// A row is weight.size() channels, one after the other, and each channel is normalized over all rows.
struct BatchNorm {
  Tensor x;  // T
  Tensor weight;
  Tensor bias;
  float eps = 0;
  bool training = true;  // false: normalize by the running values, and write only y
  float momentum = 0;    // at 0 the running values are left alone
  Tensor runningMean;
  Tensor runningVariance;  // unbiased, unless a channel has a single value
  Tensor statistics;       // channels × 2, as for LayerNorm
  Tensor y;                // T; not needed by the backward pass
};

struct NormGradients {
  Tensor y;       // T
  Tensor addend;  // T, optional: is added to x
  Tensor x;       // T
  Tensor weight;
  Tensor bias;
};

// A square window that slides over images. A row is one image: channels × height × width.
struct Window {
  std::int64_t channels = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;

  std::int64_t outHeight() const { return (height + 2 * padding - size) / stride + 1; }
  std::int64_t outWidth() const { return (width + 2 * padding - size) / stride + 1; }
};

struct Convolution {
  Window window;
  Tensor x;       // T
  Tensor weight;  // T: output channels × (channels × size × size)
  Tensor bias;    // optional
  Tensor y;       // T; not needed by the backward pass
};

struct ConvolutionGradients {
  Tensor y;  // T
  Tensor x;  // T, optional
  Tensor weight;
  Tensor bias;  // optional
};

// As in PyTorch, the first of equal maxima gets the gradient, and an average counts the padding.
struct Pooling {
  enum class Kind { Max, Average };
  Kind kind = Kind::Max;
  Window window;
  Tensor x;  // T
  Tensor y;  // T; not needed by the backward pass
};

// softmax(Q Kᵀ / sqrt(head size)) V for B sequences of L tokens. The head size is at most kLargestHead.
struct Attention {
  Tensor qkv;  // T: (B × L) × (3 × heads × head size), all queries of a token first, then its keys and its values
  std::int64_t length = 0;  // L
  std::int64_t heads = 0;
  bool causal = false;
  Tensor lengths;    // B I32 from 1 to L, optional: the keys beyond are masked
  Dropout dropout;   // of the probabilities, indexed as B × heads × L × L
  Tensor logSumExp;  // (B × heads) × L: of each query's scaled scores. The backward pass reads it, and `out`
  Tensor out;        // T: (B × L) × (heads × head size)
};
constexpr std::int64_t kLargestHead = 128;

// A square matrix in compressed sparse rows.
struct SparseMatrix {
  Tensor rowStarts;  // I32, one more than there are rows
  Tensor columns;    // I32
  Tensor values;
};

struct Loss {
  enum class Kind { CrossEntropy, Sum };  // of the softmax; of the row itself
  Kind kind = Kind::CrossEntropy;
  Tensor logits;             // T
  std::int64_t classes = 0;  // the columns beyond these are padding, and their gradient is zero
  Tensor labels;             // I32, each below `classes` or kIgnoredLabel
  Tensor totals;             // F64: Totals, added to
  Tensor predictions;        // I32, optional: the first largest logit of each row whose label is not ignored

  Tensor gradient;   // T, optional; may be `logits`. Of the summed loss, times lossScale / divisor
  Tensor lossScale;  // one value
  Tensor divisor;    // one value
};

// Updates the weights unless the state says to skip, and zeroes the gradients either way.
struct Update {
  UpdateRule rule;
  Tensor state;  // U8: an UpdateState
  Tensor gradients;
  Tensor weights;
  Tensor firstMoments;   // SGD's velocities, if it has momentum; Adam's means
  Tensor secondMoments;  // Adam's
  Tensor narrowWeights;  // F16 or BF16, optional: gets a copy of the new weights
};

}  // namespace trainyard::backend
