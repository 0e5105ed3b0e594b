#include "worker/backend/cuda/kernels/attention_mma.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

// Registers are the limit: the keys' owner has two results to keep, and so room for half as many rows.
template <Owner kOwner>
constexpr int kRowBlocks = kOwner == Owner::Keys ? 1 : 2;
template <Owner kOwner>
constexpr int kOwnRows = kMmaWarps * 16 * kRowBlocks<kOwner>;
constexpr int kOthersAtOnce = 32;

// Queries beyond the length need no mask: their gradients and sums are loaded as zeros.
template <typename T, Owner kOwner>
__global__ void __launch_bounds__(kMmaThreads, kOwner == Owner::Keys ? 3 : 2)
    backwardKernel(Attention attention, AttentionGradients gradients) {
  if constexpr (kHasMma) {
    constexpr bool kKeys = kOwner == Owner::Keys;
    constexpr int M = kRowBlocks<kOwner>;
    const Head head(attention, kOwner, kOwnRows<kOwner>);
    const DropoutMask mask = maskOf(attention.dropout);
    const int first = head.firstOwn + threadIdx.x / kWarp * 16 * M;
    const float toExponent = head.scale * kLog2OfE;
    const QuerySums* sumsOfHead = gradients.sums + head.firstQuery;

    const Side own = sideOf(kOwner, head, attention.qkv, gradients.out);
    const OwnRows<M> scoring(own.scoring, first);
    const OwnRows<M> mixing(own.mixing, first);
    QuerySums ownSums[2 * M] = {};
    unrolled<2 * M>([&](int i) {
      if (!kKeys && first + rowOfLane(i) < head.length) ownSums[i] = sumsOfHead[first + rowOfLane(i)];
    });
    Sums<T, M, kMmaHead> dScoring;
    Sums<T, M, kMmaHead> dValues;

    const auto load = [&](Stage& stage, int tile) {
      const Side others = sideOf(kKeys ? Owner::Queries : Owner::Keys, head, attention.qkv, gradients.out);
      startLoading(stage.scoring, others.scoring, tile);
      startLoading(stage.mixing, others.mixing, tile);
      if (kKeys && threadIdx.x < kTileRows) {
        const int query = tile + threadIdx.x;
        copyAsync<sizeof(QuerySums)>(&stage.sums[threadIdx.x], sumsOfHead + query, query < head.length);
      }
    };
    forEachTile(head, load, [&](const Stage& stage, int tile) {
#pragma unroll 1
      for (int done = 0; done < kTileRows; done += kOthersAtOnce) {
        const int firstQuery = kKeys ? tile + done : first;
        const int firstKey = kKeys ? first : tile + done;
        const int lastQuery = firstQuery + (kKeys ? kOthersAtOnce : 16 * M) - 1;
        const int lastKey = firstKey + (kKeys ? 16 * M : kOthersAtOnce) - 1;
        if (firstQuery >= head.length || !head.sees(lastQuery, firstKey)) continue;

        Sums<T, M, kOthersAtOnce> weights;
        Sums<T, M, kOthersAtOnce> dScores;
        weights.addDotProducts(scoring, stage.scoring, done);
        dScores.addDotProducts(mixing, stage.mixing, done);
        const auto query = [&](int i, int j) { return firstQuery + (kKeys ? weights.col(j) : rowOfLane(i)); };
        const auto key = [&](int i, int j) { return firstKey + (kKeys ? rowOfLane(i) : weights.col(j)); };
        const auto differentiate = [&](int i, int j, float kept) {
          const QuerySums sums = kKeys ? stage.sums[done + weights.col(j)] : ownSums[i];
          const float probability = quickExp2(fmaf(weights.at(i, j), toExponent, -sums.log2SumExp));
          weights.at(i, j) = probability * kept;
          dScores.at(i, j) = probability * (dScores.at(i, j) * kept - sums.outTimesGradient);
        };

        if (!head.sees(firstQuery, lastKey)) {
          weights.forEach([&](int i, int j) {
            if (!head.sees(query(i, j), key(i, j))) weights.at(i, j) = -INFINITY;
          });
        }
        if (attention.dropout.probability > 0) {
          weights.forEach([&](int i, int j) { differentiate(i, j, head.kept(mask, query(i, j), key(i, j))); });
        } else {
          weights.forEach([&](int i, int j) { differentiate(i, j, 1); });
        }
        if (kKeys) dValues.addWeighted(weights, stage.mixing, done);
        dScoring.addWeighted(dScores, stage.scoring, done);
      }
    });

    unrolled<2 * M>([&](int i) {
      dScoring.storeRow(i, head.strip(gradients.qkv, kKeys ? Part::Keys : Part::Queries), first, head.scale);
      if (kKeys) dValues.storeRow(i, head.strip(gradients.qkv, Part::Values), first, 1);
    });
  }
}

template <Owner kOwner>
void launchFor(const Queue& queue, const Attention& attention, const AttentionGradients& gradients) {
  launch(queue, attention.qkv.dtype == DType::F16 ? backwardKernel<Half, kOwner> : backwardKernel<BFloat, kOwner>,
         {blocksOfHeads(attention, kOwnRows<kOwner>), kMmaThreads}, attention, gradients);
}

}  // namespace

void attendByMmaBackward(const Queue& queue, const Attention& attention, const AttentionGradients& gradients) {
  launchFor<Owner::Queries>(queue, attention, gradients);
  launchFor<Owner::Keys>(queue, attention, gradients);
}

}  // namespace trainyard::backend::cuda::kernels
