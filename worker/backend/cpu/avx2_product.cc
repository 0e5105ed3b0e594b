#include "worker/backend/cpu/avx2_product.h"

#include <stdexcept>

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <array>

#include "worker/backend/cpu/memory.h"

#define AVX2 __attribute__((target("avx2,fma")))

namespace trainyard::backend::cpu {
namespace {

// A tile of the result stays in twelve of the sixteen registers.
constexpr std::int64_t kTileRows = 6;
constexpr std::int64_t kTileCols = 16;
// So that a strip of `b` takes half of the first cache, and a band of `a` a quarter of the second. A panel's strips are
// copied once for all bands, and lie so that they do not begin in the same set of the cache.
constexpr std::int64_t kDepth = 256;
constexpr std::int64_t kBandRows = 22 * kTileRows;
constexpr std::int64_t kPanelStrips = 64;
constexpr std::int64_t kStripSize = (kDepth + 1) * kTileCols;

// The lanes of a tile's two halves that lie within the matrix.
struct Lanes {
  AVX2 explicit Lanes(std::int64_t count) : all(count == kTileCols) {
    const __m256i numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    for (int half = 0; half < 2; ++half)
      masks[half] = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count) - 8 * half), numbers);
  }

  AVX2 __m256 load(const float* row, std::int64_t half) const {
    return all ? _mm256_loadu_ps(row + 8 * half) : _mm256_maskload_ps(row + 8 * half, masks[half]);
  }
  AVX2 void store(float* row, std::int64_t half, __m256 values) const {
    all ? _mm256_storeu_ps(row + 8 * half, values) : _mm256_maskstore_ps(row + 8 * half, masks[half], values);
  }

  bool all;
  __m256i masks[2];
};

// One tile, over one stretch of the depth.
struct Tile {
  const float* a;
  std::int64_t aRowStep;
  std::int64_t aDepthStep;
  const float* strip;
  std::int64_t depth;
  float* out;
  std::int64_t outStride;
  const float* addend;  // with the stride of `out`
  const float* bias;
  float scale;
  bool relu;
};

template <int kRows>
AVX2 void multiplyTile(const Tile& given, const Lanes& lanes) {
  const Tile tile = given;  // which the compiler knows that no store changes
  __m256 sums[kRows][2];
#pragma GCC unroll 6
  for (int row = 0; row < kRows; ++row) {
    sums[row][0] = sums[row][1] = _mm256_setzero_ps();
    __builtin_prefetch(tile.out + row * tile.outStride, 1);
  }
  const float* a = tile.a;
  const std::int64_t rowStep = tile.aRowStep;
  const std::int64_t depthStep = tile.aDepthStep;
  const float* const end = tile.strip + tile.depth * kTileCols;
#pragma GCC unroll 4
  for (const float* b = tile.strip; b != end; b += kTileCols, a += depthStep) {
    const __m256 left = _mm256_load_ps(b);
    const __m256 right = _mm256_load_ps(b + 8);
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      const __m256 factor = _mm256_set1_ps(a[row * rowStep]);
      sums[row][0] = _mm256_fmadd_ps(factor, left, sums[row][0]);
      sums[row][1] = _mm256_fmadd_ps(factor, right, sums[row][1]);
    }
  }
  const __m256 scale = _mm256_set1_ps(tile.scale);
  const __m256 zero = _mm256_setzero_ps();
#pragma GCC unroll 6
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const __m256 before = tile.addend ? lanes.load(tile.addend + row * tile.outStride, half) : zero;
      __m256 value = _mm256_fmadd_ps(sums[row][half], scale, before);
      if (tile.bias) value += lanes.load(tile.bias, half);
      if (tile.relu) value = _mm256_max_ps(zero, value);  // in this order a NaN stays one
      lanes.store(tile.out + row * tile.outStride, half, value);
    }
  }
}

constexpr std::array kTiles{multiplyTile<1>, multiplyTile<2>, multiplyTile<3>,
                            multiplyTile<4>, multiplyTile<5>, multiplyTile<6>};

// Four elements of each of eight rows become eight elements of each of four rows of a strip.
AVX2 inline void turnInto(float* strip, const float* from, std::int64_t stride) {
  __m256 pairs[4];
#pragma GCC unroll 4
  for (int row = 0; row < 4; ++row) pairs[row] = _mm256_loadu2_m128(from + (row + 4) * stride, from + row * stride);
  const __m256 low01 = _mm256_unpacklo_ps(pairs[0], pairs[1]);
  const __m256 low23 = _mm256_unpacklo_ps(pairs[2], pairs[3]);
  const __m256 high01 = _mm256_unpackhi_ps(pairs[0], pairs[1]);
  const __m256 high23 = _mm256_unpackhi_ps(pairs[2], pairs[3]);
  _mm256_store_ps(strip, _mm256_shuffle_ps(low01, low23, 0x44));
  _mm256_store_ps(strip + kTileCols, _mm256_shuffle_ps(low01, low23, 0xEE));
  _mm256_store_ps(strip + 2 * kTileCols, _mm256_shuffle_ps(high01, high23, 0x44));
  _mm256_store_ps(strip + 3 * kTileCols, _mm256_shuffle_ps(high01, high23, 0xEE));
}

// `b` has at most a tile's columns. The strip gets zeros for the others.
AVX2 void copyStrip(const Block& b, float* strip) {
  std::int64_t k = 0;
  for (; b.isTransposed && b.cols == kTileCols && k + 4 <= b.rows; k += 4) {
    for (std::int64_t half = 0; half < 2; ++half)
      turnInto(strip + k * kTileCols + 8 * half, b.at(k, 8 * half), b.stride);
  }
  for (; k < b.rows; ++k) {
    for (std::int64_t col = 0; col < kTileCols; ++col) strip[k * kTileCols + col] = col < b.cols ? *b.at(k, col) : 0;
  }
}

// For a transposed `a`, whose tiles would each touch a line of the cache for every step of the depth.
AVX2 void copyBand(const Block& a, float* band) {
  for (std::int64_t k = 0; k < a.cols; ++k) {
    const float* from = a.at(0, k);
    float* to = band + k * kTileRows;
    std::int64_t row = 0;
    for (; row + kTileRows <= a.rows; row += kTileRows, to += kTileRows * a.cols)
      __builtin_memcpy(to, from + row, kTileRows * sizeof(float));
    for (std::int64_t i = 0; row + i < a.rows; ++i) to[i] = from[row + i];
  }
}

// Row by row, since a strip alone would take a single line from each of many pages.
AVX2 void copyPanel(const Block& b, float* panel) {
  const std::int64_t whole = b.isTransposed ? 0 : b.cols / kTileCols * kTileCols;
  for (std::int64_t k = 0; k < b.rows && whole > 0; ++k) {
    const float* from = b.row(k);
    float* to = panel + k * kTileCols;
    for (std::int64_t col = 0; col < whole; col += kTileCols, to += kStripSize) {
      __builtin_prefetch(from + col + 4 * b.stride);
      _mm256_store_ps(to, _mm256_loadu_ps(from + col));
      _mm256_store_ps(to + 8, _mm256_loadu_ps(from + col + 8));
    }
  }
  for (std::int64_t col = whole; col < b.cols; col += kTileCols)
    copyStrip(b.part(0, col, b.rows, kTileCols), panel + col / kTileCols * kStripSize);
}

AVX2 void multiplyBand(const Block& a, const float* panel, const Block& out, const Finish& finish, float* band) {
  if (a.isTransposed) copyBand(a, band);
  Tile tile{.aRowStep = a.isTransposed ? 1 : a.stride,
            .aDepthStep = a.isTransposed ? kTileRows : 1,
            .depth = a.cols,
            .outStride = out.stride,
            .scale = finish.scale,
            .relu = finish.relu};
  for (std::int64_t col = 0; col < out.cols; col += kTileCols) {
    const Lanes lanes(std::min(kTileCols, out.cols - col));
    tile.strip = panel + col / kTileCols * kStripSize;
    tile.bias = finish.bias ? finish.bias + col : nullptr;
    for (std::int64_t row = 0; row < out.rows; row += kTileRows) {
      tile.a = a.isTransposed ? band + row * a.cols : a.row(row);
      tile.out = out.at(row, col);
      tile.addend = finish.addend ? finish.addend + row * out.stride + col : nullptr;
      kTiles[std::min(kTileRows, out.rows - row) - 1](tile, lanes);
    }
  }
}

}  // namespace

bool prefersAvx2Product() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && !__builtin_cpu_supports("avx512f");
}

void multiplyWithAvx2(const Block& a, const Block& b, const Block& out, const Finish& finish) {
  const auto evenly = [](std::int64_t size, std::int64_t most, std::int64_t unit) {
    const std::int64_t parts = std::max<std::int64_t>((size + most - 1) / most, 1);
    return std::max((size + parts * unit - 1) / (parts * unit) * unit, unit);
  };
  const std::int64_t rows = evenly(out.rows, kBandRows, kTileRows);
  const std::int64_t depth = evenly(a.cols, kDepth, 16);
  static_assert((kPanelStrips * kStripSize + kDepth * kBandRows) * sizeof(float) <= kHugePage);
  thread_local const Pages room = mapPages(kHugePage);
  auto* panel = static_cast<float*>(room.get());
  float* band = panel + kPanelStrips * kStripSize;
  const std::int64_t cols = evenly(out.cols, kPanelStrips * kTileCols, kTileCols);
  for (std::int64_t col = 0; col < out.cols; col += cols) {
    for (std::int64_t k = 0; k == 0 || k < a.cols; k += depth) {
      const bool last = k + depth >= a.cols;
      copyPanel(b.part(k, col, depth, cols), panel);
      for (std::int64_t row = 0; row < out.rows; row += rows) {
        const Block own = out.part(row, col, rows, cols);
        const float* given = finish.addend ? finish.addend + row * out.stride + col : nullptr;
        multiplyBand(a.part(row, k, rows, depth), panel, own,
                     {finish.scale, k == 0 ? given : own.data, last && finish.bias ? finish.bias + col : nullptr,
                      last && finish.relu},
                     band);
      }
    }
  }
}

}  // namespace trainyard::backend::cpu

#else

namespace trainyard::backend::cpu {

bool prefersAvx2Product() { return false; }

void multiplyWithAvx2(const Block&, const Block&, const Block&, const Finish&) {
  throw std::logic_error("this processor has no AVX2");
}

}  // namespace trainyard::backend::cpu

#endif
