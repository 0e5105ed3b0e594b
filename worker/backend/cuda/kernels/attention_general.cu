// Attention in single precision. A warp owns four rows. For the scores each lane takes one row of the other side, and
// for the results every 32nd column.
#include "worker/backend/cuda/kernels/attention.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

constexpr int kWarps = 4;
constexpr int kRowsOfAWarp = 4;
constexpr int kOwnRows = kWarps * kRowsOfAWarp;
constexpr int kColsOfALane = kLargestHead / kWarp;

// A value for each of a warp's rows, which one load fetches.
struct alignas(16) ForRows : Values<kRowsOfAWarp> {};

using Results = float[kRowsOfAWarp][kColsOfALane];

// Shared memory for products of the block's rows with 32 others. A kernel has two.
class Tile {
 public:
  __host__ __device__ static int bytes(int size) {
    return static_cast<int>(kWarps * size * sizeof(ForRows) + kWarp * strideOf(size) * sizeof(float));
  }

  __device__ Tile(int index, int size) : size_(size) {
    auto* start = reinterpret_cast<ForRows*>(static_cast<char*>(dynamicShared()) + index * bytes(size));
    own_ = start + threadIdx.y * size;
    others_ = reinterpret_cast<float*>(start + kWarps * size);
  }

  __device__ void loadOwn(const Strip& strip, int firstOfWarp) {
#pragma unroll 1
    for (int i = threadIdx.x; i < kRowsOfAWarp * size_; i += kWarp) {
      own_[i % size_][i / size_] = valueOf(strip, firstOfWarp + i / size_, i % size_);
    }
  }

  __device__ void loadOthers(const Strip& strip, int first) {
#pragma unroll 1
    for (int col = threadIdx.x; col < size_; col += kWarp) {
#pragma unroll 2
      for (int row = threadIdx.y; row < kWarp; row += kWarps) other(row, col) = valueOf(strip, first + row, col);
    }
  }

  __device__ ForRows dotProducts() {
    ForRows sums{};
#pragma unroll 4
    for (int col = 0; col < size_; ++col) {
      const ForRows own = own_[col];
      const float value = other(threadIdx.x, col);
      unrolled<kRowsOfAWarp>([&](int i) { sums[i] += own[i] * value; });
    }
    return sums;
  }

  // Adds the other rows, each times what its lane gives.
  __device__ __forceinline__ void addWeighted(const ForRows& weights, Results& results) {
    auto& ofLanes = shared<ForRows[kWarps][kWarp]>()[threadIdx.y];
    __syncwarp();
    ofLanes[threadIdx.x] = weights;
    __syncwarp();
#pragma unroll 2
    for (int row = 0; row < kWarp; ++row) {
      const ForRows weight = ofLanes[row];
      unrolled<kColsOfALane>([&](int j) {
        const int col = j * kWarp + threadIdx.x;
        if (col >= size_) return;
        const float value = other(row, col);
        unrolled<kRowsOfAWarp>([&](int i) { results[i][j] += weight[i] * value; });
      });
    }
  }

 private:
  // Odd, so that a column lies in all banks.
  __host__ __device__ static int strideOf(int size) { return size | 1; }

  __device__ static float valueOf(const Strip& strip, int row, int col) {
    return strip.has(row, col) ? get(strip.tensor, strip.indexOf(row, col)) : 0;
  }

  __device__ float& other(int row, int col) { return others_[row * strideOf(size_) + col]; }

  int size_;
  ForRows* own_;
  float* others_;
};

__device__ __forceinline__ void storeRow(const Strip& strip, int row, const float (&values)[kColsOfALane],
                                         float factor) {
  unrolled<kColsOfALane>([&](int j) {
    const int col = j * kWarp + threadIdx.x;
    if (strip.has(row, col)) put(strip.tensor, strip.indexOf(row, col), values[j] * factor);
  });
}

__global__ void forwardKernel(Attention attention) {
  const Head head(attention, Owner::Queries, kOwnRows);
  const DropoutMask mask = maskOf(attention.dropout);
  const int first = head.firstOwn + threadIdx.y * kRowsOfAWarp;
  Tile scoring(0, head.size);
  Tile mixing(1, head.size);
  scoring.loadOwn(head.input(attention.qkv, Part::Queries), first);

  Results out = {};
  ForRows sums{};  // the lane's part
  ForRows largest;
  unrolled<kRowsOfAWarp>([&](int i) { largest[i] = -FLT_MAX; });
  for (int tile = head.begin; tile < head.end; tile += kWarp) {
    __syncthreads();
    scoring.loadOthers(head.input(attention.qkv, Part::Keys), tile);
    mixing.loadOthers(head.input(attention.qkv, Part::Values), tile);
    __syncthreads();
    const int key = tile + threadIdx.x;
    ForRows weights = scoring.dotProducts();
    unrolled<kRowsOfAWarp>([&](int i) {
      const float score = head.sees(first + i, key) ? weights[i] * head.scale : -INFINITY;
      const float before = largest[i];
      largest[i] = fmaxf(before, acrossLanes(score, Larger()));
      const float correction = exponential(before - largest[i]);
      weights[i] = exponential(score - largest[i]);
      sums[i] = sums[i] * correction + weights[i];
      unrolled<kColsOfALane>([&](int j) { out[i][j] *= correction; });
      if (attention.dropout.probability > 0) weights[i] *= head.kept(mask, first + i, key);
    });
    mixing.addWeighted(weights, out);
  }

  unrolled<kRowsOfAWarp>([&](int i) {
    const float sum = acrossLanes(sums[i], Plus());
    storeRow(head.strip(attention.out), first + i, out[i], 1 / sum);
    if (threadIdx.x == 0 && first + i < head.length) {
      elements<float>(attention.logSumExp)[head.firstQuery + first + i] = largest[i] + logf(sum);
    }
  });
}

template <Owner kOwner>
__global__ void backwardKernel(Attention attention, AttentionGradients gradients) {
  constexpr bool kKeys = kOwner == Owner::Keys;
  const Head head(attention, kOwner, kOwnRows);
  const DropoutMask mask = maskOf(attention.dropout);
  const int first = head.firstOwn + threadIdx.y * kRowsOfAWarp;
  const Side own = sideOf(kOwner, head, attention.qkv, gradients.out);
  const Side others = sideOf(kKeys ? Owner::Queries : Owner::Keys, head, attention.qkv, gradients.out);
  Tile scoring(0, head.size);
  Tile mixing(1, head.size);
  scoring.loadOwn(own.scoring, first);
  mixing.loadOwn(own.mixing, first);

  Results dScoring = {};
  Results dValues = {};
  for (int tile = head.begin; tile < head.end; tile += kWarp) {
    __syncthreads();
    scoring.loadOthers(others.scoring, tile);
    mixing.loadOthers(others.mixing, tile);
    __syncthreads();
    const int other = tile + threadIdx.x;
    ForRows weights = scoring.dotProducts();
    ForRows dScores = mixing.dotProducts();
    unrolled<kRowsOfAWarp>([&](int i) {
      const int query = kKeys ? other : first + i;
      const int key = kKeys ? first + i : other;
      const bool seen = query < head.length && head.sees(query, key);
      const QuerySums sums = seen ? gradients.sums[head.firstQuery + query] : QuerySums{};
      const float probability = seen ? quickExp2(weights[i] * (head.scale * kLog2OfE) - sums.log2SumExp) : 0;
      const float kept = attention.dropout.probability > 0 ? head.kept(mask, query, key) : 1;
      weights[i] = probability * kept;
      dScores[i] = probability * (dScores[i] * kept - sums.outTimesGradient);
    });
    scoring.addWeighted(dScores, dScoring);
    if (kKeys) mixing.addWeighted(weights, dValues);
  }

  unrolled<kRowsOfAWarp>([&](int i) {
    storeRow(head.strip(gradients.qkv, kKeys ? Part::Keys : Part::Queries), first + i, dScoring[i], head.scale);
    if (kKeys) storeRow(head.strip(gradients.qkv, Part::Values), first + i, dValues[i], 1);
  });
}

Geometry geometryOf(const Attention& attention) {
  const std::size_t tileBytes = Tile::bytes(static_cast<int>(headSizeOf(attention)));
  return {blocksOfHeads(attention, kOwnRows), dim3(kWarp, kWarps), 2 * tileBytes};
}

}  // namespace

void attendGenerally(const Queue& queue, const Attention& attention) {
  launch(queue, forwardKernel, geometryOf(attention), attention);
}

void attendGenerallyBackward(const Queue& queue, const Attention& attention, const AttentionGradients& gradients) {
  launch(queue, backwardKernel<Owner::Queries>, geometryOf(attention), attention, gradients);
  launch(queue, backwardKernel<Owner::Keys>, geometryOf(attention), attention, gradients);
}

}  // namespace trainyard::backend::cuda::kernels
