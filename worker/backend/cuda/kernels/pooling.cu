#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

// One direction of a window.
struct Axis {
  int length;
  int outLength;
  int size;
  int stride;
  int padding;

  // The inputs of an output, without the padding.
  __device__ int begin(int out) const { return max(out * stride - padding, 0); }
  __device__ int end(int out) const { return min(out * stride - padding + size, length); }

  // The outputs that an input goes into.
  __device__ int outBegin(int in) const { return in + padding < size ? 0 : (in + padding - size) / stride + 1; }
  __device__ int outEnd(int in) const { return min((in + padding) / stride + 1, outLength); }
};

struct Plan {
  Tensor x;
  bool maximum;
  Axis down;
  Axis across;
};

Plan planOf(const Pooling& pooling) {
  const Window& window = pooling.window;
  const auto axis = [&](std::int64_t length, std::int64_t outLength) {
    return Axis{static_cast<int>(length), static_cast<int>(outLength), static_cast<int>(window.size),
                static_cast<int>(window.stride), static_cast<int>(window.padding)};
  };
  return {pooling.x, pooling.kind == Pooling::Kind::Max, axis(window.height, window.outHeight()),
          axis(window.width, window.outWidth())};
}

struct Place {
  std::int64_t plane;
  int row;
  int col;
};

__device__ Place placeOf(std::int64_t index, int height, int width) {
  const auto inPlane = static_cast<int>(index % (height * width));
  return {index / (height * width), inPlane / width, inPlane % width};
}

struct Scan {
  float sum;
  float largest;
  std::int64_t largestAt;
};

// A NaN counts as the largest, as in PyTorch.
__device__ Scan scanWindow(const Plan& plan, const Place& out) {
  Scan scan{0, -INFINITY, -1};
  for (int row = plan.down.begin(out.row); row < plan.down.end(out.row); ++row) {
#pragma unroll 1
    for (int col = plan.across.begin(out.col); col < plan.across.end(out.col); ++col) {
      const std::int64_t at = (out.plane * plan.down.length + row) * plan.across.length + col;
      const float value = get(plan.x, at);
      scan.sum += value;
      if (scan.largestAt < 0 || value > scan.largest || value != value) scan = {scan.sum, value, at};
    }
  }
  return scan;
}

__global__ void poolKernel(Plan plan, Tensor y) {
  const std::int64_t at = itemOfThread();
  if (at >= countOf(y)) return;
  const Scan scan = scanWindow(plan, placeOf(at, plan.down.outLength, plan.across.outLength));
  put(y, at, plan.maximum ? scan.largest : scan.sum / static_cast<float>(plan.down.size * plan.across.size));
}

// Each input gathers from its windows, which may overlap, so that no two threads write to one place.
__global__ void poolBackwardKernel(Plan plan, Tensor dy, Tensor dx) {
  const std::int64_t at = itemOfThread();
  if (at >= countOf(dx)) return;
  const Place in = placeOf(at, plan.down.length, plan.across.length);
  float sum = 0;
  for (int row = plan.down.outBegin(in.row); row < plan.down.outEnd(in.row); ++row) {
#pragma unroll 1
    for (int col = plan.across.outBegin(in.col); col < plan.across.outEnd(in.col); ++col) {
      if (plan.maximum && scanWindow(plan, {in.plane, row, col}).largestAt != at) continue;
      sum += get(dy, (in.plane * plan.down.outLength + row) * plan.across.outLength + col);
    }
  }
  put(dx, at, plan.maximum ? sum : sum / static_cast<float>(plan.down.size * plan.across.size));
}

}  // namespace

void pool(const Queue& queue, const Pooling& pooling) {
  launch(queue, poolKernel, threadForEach(pooling.y.size()), planOf(pooling), pooling.y);
}

void poolBackward(const Queue& queue, const Pooling& pooling, const Tensor& dy, const Tensor& dx) {
  launch(queue, poolBackwardKernel, threadForEach(dx.size()), planOf(pooling), dy, dx);
}

}  // namespace trainyard::backend::cuda::kernels
