#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

// The part of a window that lies inside its plane, which is one channel of one image.
struct Patch {
  std::int64_t first;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t stride;

  template <typename Visit>
  void forEachPixel(Visit visit) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t col = 0; col < cols; ++col) visit(first + row * stride + col);
    }
  }
};

// Calls visit(index of the output, patch).
template <typename Visit>
void forEachPatch(Window window, Part planes, Visit visit) {
  const std::int64_t outHeight = window.outHeight();
  const std::int64_t outWidth = window.outWidth();
  // With the usual window spelt out, the compiler unrolls the loops over a patch and vectorises the one around them.
  const bool halves = window.size == 2 && window.stride == 2 && window.padding == 0;
  for (std::int64_t plane = planes.begin; plane < planes.end; ++plane) {
    for (std::int64_t row = 0; row < outHeight; ++row) {
      const std::int64_t top = row * window.stride - window.padding;
      const std::int64_t rows = std::min(top + window.size, window.height) - std::max<std::int64_t>(top, 0);
      const std::int64_t first = (plane * window.height + std::max<std::int64_t>(top, 0)) * window.width;
      const std::int64_t out = (plane * outHeight + row) * outWidth;
      if (halves) {
        forEach(outWidth, [=](std::int64_t col) { visit(out + col, Patch{first + 2 * col, 2, 2, window.width}); });
        continue;
      }
      for (std::int64_t col = 0; col < outWidth; ++col) {
        const std::int64_t left = std::max<std::int64_t>(col * window.stride - window.padding, 0);
        const std::int64_t right = std::min(col * window.stride - window.padding + window.size, window.width);
        visit(out + col, Patch{first + left, rows, right - left, window.width});
      }
    }
  }
}

// Without a branch, which would be mispredicted half of the time.
float maximumOf(const float* x, const Patch& patch) {
  float maximum = -INFINITY;
  patch.forEachPixel([&](std::int64_t i) { maximum = std::isnan(x[i]) ? x[i] : std::max(maximum, x[i]); });
  return maximum;
}

float shareOfAPixel(const Window& window) { return 1 / static_cast<float>(window.size * window.size); }

VECTORISED void poolPlanes(const Pooling& pooling, Part planes) {
  const float* x = floats(pooling.x);
  float* y = floats(pooling.y);
  if (pooling.kind == Pooling::Kind::Max) {
    return forEachPatch(pooling.window, planes, [=](std::int64_t out, Patch patch) { y[out] = maximumOf(x, patch); });
  }
  forEachPatch(pooling.window, planes, [=, share = shareOfAPixel(pooling.window)](std::int64_t out, Patch patch) {
    float sum = 0;
    patch.forEachPixel([&](std::int64_t i) { sum += x[i]; });
    y[out] = sum * share;
  });
}

VECTORISED void poolPlanesBackward(const Pooling& pooling, const float* dy, float* dx, Part planes) {
  const std::int64_t pixels = pooling.window.height * pooling.window.width;
  std::fill(dx + planes.begin * pixels, dx + planes.end * pixels, 0.0F);
  if (pooling.kind == Pooling::Kind::Max) {
    return forEachPatch(pooling.window, planes, [=, x = floats(pooling.x)](std::int64_t out, Patch patch) {
      const float maximum = maximumOf(x, patch);
      auto unclaimed = bitCast<std::uint32_t>(dy[out]);
      patch.forEachPixel([&](std::int64_t i) {
        const std::uint32_t claimed = unclaimed & -static_cast<std::uint32_t>(!(x[i] < maximum));
        dx[i] += bitCast<float>(claimed);
        unclaimed ^= claimed;
      });
    });
  }
  forEachPatch(pooling.window, planes, [=, share = shareOfAPixel(pooling.window)](std::int64_t out, Patch patch) {
    patch.forEachPixel([&](std::int64_t i) { dx[i] += dy[out] * share; });
  });
}

Split planesOf(const Pooling& pooling) {
  return {pooling.x.rows * pooling.window.channels, pooling.window.height * pooling.window.width};
}

}  // namespace

void pool(const Pooling& pooling) {
  planesOf(pooling).run([&](Part planes) { poolPlanes(pooling, planes); });
}

void poolBackward(const Pooling& pooling, const Tensor& dy, const Tensor& dx) {
  planesOf(pooling).run([&](Part planes) { poolPlanesBackward(pooling, floats(dy), floats(dx), planes); });
}

}  // namespace trainyard::backend::cpu
