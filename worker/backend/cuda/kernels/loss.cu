// Softmax, loss and gradient in one kernel. A team takes a row, and each thread writes only what it has read itself,
// so the gradient may replace the logits.
#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

__device__ __forceinline__ float shiftedExp(float x, float largest) { return quickExp2((x - largest) * kLog2OfE); }

struct Scan {
  float largest = -FLT_MAX;  // finite, so that a logit of -∞ makes no NaN
  int largestAt = 0;
  float sum = 0;  // of shiftedExp(), or for Loss::Kind::Sum of the logits
};

template <typename T>
__device__ __forceinline__ Scan scanRow(const Loss& loss, std::int64_t start) {
  constexpr int N = kWidth<T>;
  const int classes = static_cast<int>(loss.classes);
  const bool softmax = loss.kind == Loss::Kind::CrossEntropy;
  Scan own;
#pragma unroll 1
  for (int col = threadIdx.x * N; col < classes; col += blockDim.x * N) {
    Values<N> x = load<T>(loss.logits, start + col);
    if (col + N > classes) unrolled<N>([&](int i) { x[i] = col + i < classes ? x[i] : -INFINITY; });
    float largest = own.largest;
    unrolled<N>([&](int i) { largest = fmaxf(largest, x[i]); });
    if (largest > own.largest) {
      if (softmax) own.sum *= shiftedExp(own.largest, largest);
      own.largest = largest;
      unrolled<N>([&](int i) { own.largestAt = x[N - 1 - i] == largest ? col + N - 1 - i : own.largestAt; });
    }
    if (softmax) {
      unrolled<N>([&](int i) { own.sum += shiftedExp(x[i], largest); });
    } else {
      unrolled<N>([&](int i) { own.sum += col + i < classes ? x[i] : 0; });
    }
  }

  const float largest = acrossTeam(own.largest, Larger(), -FLT_MAX);
  const auto earlier = [](int a, int b) { return min(a, b); };
  return {largest, acrossTeam(own.largest == largest ? own.largestAt : classes, earlier, classes),
          teamSum(softmax ? own.sum * shiftedExp(own.largest, largest) : own.sum)};
}

// From the end of the row, since the cache is likeliest still to hold that.
template <typename T>
__device__ __forceinline__ void writeGradient(const Loss& loss, std::int64_t start, int label, const Scan& scan) {
  constexpr int N = kWidth<T>;
  const int cols = static_cast<int>(loss.logits.cols);
  const int classes = label == kIgnoredLabel ? 0 : static_cast<int>(loss.classes);
  const int stride = blockDim.x * N;
  const float scale = *elements<float>(loss.lossScale) / *elements<float>(loss.divisor);
  const float share = 1 / scan.sum;
#pragma unroll 1
  for (int col = (cols - 1) / stride * stride + threadIdx.x * N; col >= 0; col -= stride) {
    if (col >= cols) continue;
    Values<N> x;
    if (col < classes && loss.kind == Loss::Kind::CrossEntropy) {
      x = load<T>(loss.logits, start + col);
      unrolled<N>(
          [&](int i) { x[i] = crossEntropyGradient(shiftedExp(x[i], scan.largest) * share, label - col == i, scale); });
    } else {
      unrolled<N>([&](int i) { x[i] = scale; });
    }
    if (col + N > classes) unrolled<N>([&](int i) { x[i] = col + i < classes ? x[i] : 0; });
    store<T>(loss.gradient, start + col, x);
  }
}

template <typename T>
__global__ void __launch_bounds__(kLargestBlock) lossKernel(Loss loss, Totals* ofRows) {
  constexpr int N = kWidth<T>;
  const std::int64_t row = itemOfTeam();
  if (row >= loss.logits.rows) return;
  const std::int64_t start = row * loss.logits.cols;
  const int label = elements<std::int32_t>(loss.labels)[row];

  Scan scan;
  if (label == kIgnoredLabel) {
    if (threadIdx.x == 0) ofRows[row] = {};
  } else {
    scan = scanRow<T>(loss, start);
    if (label / N % blockDim.x == threadIdx.x) {
      const Values<N> x = load<T>(loss.logits, start + label / N * N);
      float logit = 0;
      unrolled<N>([&](int i) { logit = label % N == i ? x[i] : logit; });
      const float value = loss.kind == Loss::Kind::Sum ? scan.sum : logf(scan.sum) - (logit - scan.largest);
      ofRows[row] = {value, scan.largestAt == label ? 1.0 : 0.0, 1};
      if (loss.predictions.data) elements<std::int32_t>(loss.predictions)[row] = scan.largestAt;
    }
  }
  if (loss.gradient.data) writeGradient<T>(loss, start, label, scan);
}

}  // namespace

void loss(const Queue& queue, const Loss& loss) {
  const Tensor& logits = loss.logits;
  const Tensor ofRows = queue.scratch(DType::F64, logits.rows, kTotalsSize);
  withType(logits.cols, {logits, loss.gradient}, [&](auto type) {
    using T = decltype(type);
    launch(queue, lossKernel<T>, teamForEach(logits.rows, logits.cols / kWidth<T>), loss, ofRows.as<Totals>());
  });
  sumRowsOfDoubles(queue, ofRows, loss.totals);
}

}  // namespace trainyard::backend::cuda::kernels
