#include "worker/backend/cuda/kernels/attention_mma.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

// Each read of shared memory serves this many blocks of rows; with one, those reads would set the pace.
constexpr int M = 2;
constexpr int kRowsOfAWarp = 16 * M;
constexpr int kOwnRows = kMmaWarps * kRowsOfAWarp;

template <typename T>
__global__ void __launch_bounds__(kMmaThreads, 2) forwardKernel(Attention attention) {
  if constexpr (kHasMma) {
    const Head head(attention, Owner::Queries, kOwnRows);
    const DropoutMask mask = maskOf(attention.dropout);
    const int first = head.firstOwn + threadIdx.x / kWarp * kRowsOfAWarp;
    const float toExponent = head.scale * kLog2OfE;
    const OwnRows<M> queries(head.input(attention.qkv, Part::Queries), first);

    Sums<T, M, kMmaHead> out;
    Values<2 * M> sums{};   // the lane's part
    Values<2 * M> largest;  // finite from the first tile on, since every query sees the first key
    unrolled<2 * M>([&](int i) { largest[i] = -INFINITY; });

    const auto load = [&](Stage& stage, int firstKey) {
      startLoading(stage.scoring, head.input(attention.qkv, Part::Keys), firstKey);
      startLoading(stage.mixing, head.input(attention.qkv, Part::Values), firstKey);
    };
    forEachTile(head, load, [&](const Stage& stage, int firstKey) {
      if (first >= head.length || !head.sees(first + kRowsOfAWarp - 1, firstKey)) return;
      Sums<T, M, kTileRows> scores;
      scores.addDotProducts(queries, stage.scoring, 0);
      if (!head.sees(first, firstKey + kTileRows - 1)) {
        scores.forEach([&](int i, int j) {
          if (!head.sees(first + rowOfLane(i), firstKey + scores.col(j))) scores.at(i, j) = -INFINITY;
        });
      }

      unrolled<2 * M>([&](int i) {
        float now = largest[i];
        unrolled<kTileRows / 4>([&](int j) { now = fmaxf(now, scores.at(i, j)); });
        now = acrossLanes<kLanesInARow>(now, Larger());
        const float correction = quickExp2((largest[i] - now) * toExponent);
        largest[i] = now;
        sums[i] *= correction;
        unrolled<kMmaHead / 4>([&](int j) { out.at(i, j) *= correction; });
        unrolled<kTileRows / 4>([&](int j) {
          scores.at(i, j) = quickExp2(fmaf(scores.at(i, j), toExponent, -now * toExponent));
          sums[i] += scores.at(i, j);
        });
      });

      if (attention.dropout.probability > 0) {
        scores.forEach(
            [&](int i, int j) { scores.at(i, j) *= head.kept(mask, first + rowOfLane(i), firstKey + scores.col(j)); });
      }
      out.addWeighted(scores, stage.mixing, 0);
    });

    unrolled<2 * M>([&](int i) {
      const float sum = acrossLanes<kLanesInARow>(sums[i], Plus());
      out.storeRow(i, head.strip(attention.out), first, 1 / sum);
      if (const int query = first + rowOfLane(i); query < head.length && laneOf() % kLanesInARow == 0) {
        elements<float>(attention.logSumExp)[head.firstQuery + query] = largest[i] * head.scale + logf(sum);
      }
    });
  }
}

}  // namespace

bool suitsMma(const Attention& attention) {
  const std::int64_t size = headSizeOf(attention);
  if (attention.qkv.dtype == DType::F32 || size > kMmaHead || size % 8 != 0) return false;
  // The code decides and not the GPU, which may be running what was compiled for an older one.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, forwardKernel<Half>), "choosing a kernel");
  return attributes.ptxVersion >= 80;
}

void attendByMma(const Queue& queue, const Attention& attention) {
  launch(queue, attention.qkv.dtype == DType::F16 ? forwardKernel<Half> : forwardKernel<BFloat>,
         {blocksOfHeads(attention, kOwnRows), kMmaThreads}, attention);
}

}  // namespace trainyard::backend::cuda::kernels
