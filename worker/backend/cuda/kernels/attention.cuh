// What the attention kernels share. None stores a row of scores: a block owns some rows of one head, and takes the
// other side's rows a tile at a time. Forward, it owns queries and keeps a running softmax. Backward, one launch owns
// queries and one owns keys, and both compute the scores anew; that costs two products more than atomics would.
#pragma once

#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {

// One head's rows within a tensor. Those from `rows` on count as zeros.
struct Strip {
  Tensor tensor;
  std::int64_t first;
  int stride;
  int rows;
  int cols;

  __device__ bool has(int row, int col) const { return row < rows && col < cols; }
  __device__ std::int64_t indexOf(int row, int col) const { return first + std::int64_t{row} * stride + col; }
};

enum class Part { Queries, Keys, Values };
enum class Owner { Queries, Keys };

// A block's share of the work.
struct Head {
  __device__ __forceinline__ Head(const Attention& attention, Owner owner, int ownRows)
      : length(static_cast<int>(attention.length)), causal(attention.causal) {
    const auto heads = static_cast<int>(attention.heads);
    const int blocks = (length + ownRows - 1) / ownRows;
    const int block = blockIdx.x % blocks;
    const int index = blockIdx.x / blocks;
    // Under a causal mask the last queries and the first keys take longest, so they start first.
    firstOwn = (owner == Owner::Queries ? blocks - 1 - block : block) * ownRows;
    firstQuery = std::int64_t{index} * length;
    keys = attention.lengths.data ? elements<std::int32_t>(attention.lengths)[index / heads] : length;
    width_ = static_cast<int>(attention.out.cols);
    size = width_ / heads;
    firstToken_ = std::int64_t{index / heads} * length;
    firstCol_ = index % heads * size;
    scale = 1 / sqrtf(static_cast<float>(size));
    firstDropout_ = attention.dropout.firstIndex + firstQuery * length;
    if (owner == Owner::Queries) {
      begin = 0;
      end = causal ? min(keys, firstOwn + ownRows) : keys;
    } else {
      begin = causal ? firstOwn : 0;
      end = firstOwn < keys ? length : 0;
    }
  }

  // Of a tensor in the form of `qkv`.
  __device__ Strip strip(const Tensor& tensor, Part part) const {
    return {tensor, (firstToken_ * 3 + static_cast<int>(part)) * width_ + firstCol_, 3 * width_, length, size};
  }

  // The same with masked keys as zeros, so that what they hold cannot matter.
  __device__ Strip input(const Tensor& qkv, Part part) const {
    Strip result = strip(qkv, part);
    if (part != Part::Queries) result.rows = keys;
    return result;
  }

  // Of a tensor in the form of `out`.
  __device__ Strip strip(const Tensor& tensor) const {
    return {tensor, firstToken_ * width_ + firstCol_, width_, length, size};
  }

  __device__ bool sees(int query, int key) const { return key < keys && (!causal || key <= query); }

  __device__ float kept(const DropoutMask& mask, int query, int key) const {
    return dropoutFactor(mask, firstDropout_ + std::int64_t{query} * length + key);
  }

  int length;
  bool causal;
  int keys;  // those that `lengths` leaves
  int size;
  float scale;
  std::int64_t firstQuery;  // as an index into `logSumExp`
  int firstOwn;
  int begin;  // the other side's rows that matter
  int end;

 private:
  int width_;
  int firstCol_;
  std::int64_t firstToken_;
  std::int64_t firstDropout_;
};

struct alignas(8) QuerySums {
  float log2SumExp;
  float outTimesGradient;  // equal to the sum over the keys of probability times its gradient
};

struct AttentionGradients {
  Tensor out;
  const QuerySums* sums;  // in the order of `logSumExp`
  Tensor qkv;
};

// One side of the backward pass. The scores are the product of both sides' `scoring`, and the probabilities' gradient
// that of their `mixing`.
struct Side {
  Strip scoring;
  Strip mixing;
};

__device__ __forceinline__ Side sideOf(Owner side, const Head& head, const Tensor& qkv, const Tensor& dOut) {
  if (side == Owner::Queries) return {head.input(qkv, Part::Queries), head.strip(dOut)};
  return {head.input(qkv, Part::Keys), head.input(qkv, Part::Values)};
}

inline std::int64_t headSizeOf(const Attention& attention) { return attention.out.cols / attention.heads; }

inline unsigned blocksOfHeads(const Attention& attention, int ownRows) {
  return blocksFor(attention.length, ownRows) * (attention.qkv.rows / attention.length * attention.heads);
}

// attention_general.cu: any type and head size, on any GPU.
void attendGenerally(const Queue& queue, const Attention& attention);
void attendGenerallyBackward(const Queue& queue, const Attention& attention, const AttentionGradients& gradients);

// attention_mma_forward.cu and attention_mma_backward.cu: on tensor cores.
bool suitsMma(const Attention& attention);
void attendByMma(const Queue& queue, const Attention& attention);
void attendByMmaBackward(const Queue& queue, const Attention& attention, const AttentionGradients& gradients);

}  // namespace trainyard::backend::cuda::kernels
