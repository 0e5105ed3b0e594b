// The two products of attention on tensor cores. A warp keeps M blocks of 16 own rows in registers, and the other side
// comes through shared memory. In each block of 16 × 8 values a lane holds four: rows lane / 4 and 8 further, columns
// 2 (lane % 4) and the next.
#pragma once

#include "worker/backend/cuda/kernels/attention.cuh"

namespace trainyard::backend::cuda::kernels {

constexpr int kMmaHead = 64;  // a smaller one, a multiple of 8, is filled up with zeros
constexpr int kMmaWarps = 4;
constexpr int kMmaThreads = kMmaWarps * kWarp;
constexpr int kTileRows = 64;
constexpr int kLanesInARow = 4;

// The padding puts eight rows into different banks.
using MmaTile = std::uint16_t[kTileRows][kMmaHead + 8];

// A block has two: one is filled while the other is used.
struct alignas(16) Stage {
  MmaTile scoring;
  MmaTile mixing;
  QuerySums sums[kTileRows];
};

__device__ __forceinline__ int laneOf() { return threadIdx.x % kWarp; }

// A lane has 2 M rows. This is the place of its i-th among the warp's.
__device__ __forceinline__ int rowOfLane(int i) { return 8 * i + laneOf() / kLanesInARow; }

__device__ __forceinline__ int colOfLane(int block) { return 8 * block + 2 * (laneOf() % kLanesInARow); }

__device__ __forceinline__ std::uint16_t* addressIn(const Strip& strip, int row, int col) {
  return elements<std::uint16_t>(strip.tensor) + strip.indexOf(row, col);
}

__device__ __forceinline__ void startLoading(MmaTile& tile, const Strip& strip, int first) {
  constexpr int kThreadsInARow = kMmaHead / 8;
  constexpr int kRowsAtOnce = kMmaThreads / kThreadsInARow;
  const int col = threadIdx.x % kThreadsInARow * 8;
  const int firstRow = threadIdx.x / kThreadsInARow;
  const std::uint16_t* from = addressIn(strip, first + firstRow, col);
  unrolled<kTileRows / kRowsAtOnce>([&](int i) {
    const int row = firstRow + i * kRowsAtOnce;
    copyAsync<16>(&tile[row][col], from + i * kRowsAtOnce * strip.stride, strip.has(first + row, col));
  });
}

// The warp's rows, as left operands.
template <int M>
struct OwnRows {
  __device__ __forceinline__ OwnRows(const Strip& strip, int first) {
    unrolled<2 * M>([&](int i) {
      const int row = first + rowOfLane(i);
      const auto* from = reinterpret_cast<const std::uint32_t*>(addressIn(strip, row, colOfLane(0)));
      unrolled<kMmaHead / 8>([&](int block) {
        pairs[i / 2][block / 2][block % 2 * 2 + i % 2] = strip.has(row, 8 * block) ? from[4 * block] : 0;
      });
    });
  }

  std::uint32_t pairs[M][kMmaHead / 16][4];
};

// A lane's part of 16 M × kCols sums.
template <typename T, int M, int kCols>
struct Sums {
  float values[M][kCols / 8][4] = {};

  // In the lane's i-th row and its j-th column.
  __device__ __forceinline__ float& at(int i, int j) { return values[i / 2][j / 2][i % 2 * 2 + j % 2]; }
  __device__ __forceinline__ static int col(int j) { return colOfLane(j / 2) + j % 2; }

  template <typename Body>
  __device__ __forceinline__ void forEach(Body body) {
    unrolled<2 * M>([&](int i) { unrolled<kCols / 4>([&](int j) { body(i, j); }); });
  }

  // Column n gets the dot products with row `first` + n of the tile.
  __device__ __forceinline__ void addDotProducts(const OwnRows<M>& own, const MmaTile& tile, int first) {
    const int lane = laneOf();
    unrolled<kMmaHead / 16>([&](int k) {
      unrolled<kCols / 16>([&](int n) {
        std::uint32_t b[4];
        loadMatrices<false>(b, &tile[first + 16 * n + lane / 16 * 8 + lane % 8][16 * k + lane / 8 % 2 * 8]);
        unrolled<M>([&](int m) { addTwoBlocks(m, n, own.pairs[m][k], b); });
      });
    });
  }

  // Adds the tile's rows from `first` on, each times its column of `weights`.
  template <int kWeights>
  __device__ __forceinline__ void addWeighted(const Sums<T, M, kWeights>& weights, const MmaTile& tile, int first) {
    const int lane = laneOf();
    unrolled<kWeights / 16>([&](int k) {
      // Two neighbouring blocks of sums lie in the lanes just as a left operand must.
      std::uint32_t a[M][4];
      unrolled<M>([&](int m) {
        unrolled<4>([&](int i) {
          const auto& block = weights.values[m][2 * k + i / 2];
          a[m][i] = narrowPair<T>(block[i % 2 * 2], block[i % 2 * 2 + 1]);
        });
      });
      unrolled<kCols / 16>([&](int n) {
        std::uint32_t b[4];
        loadMatrices<true>(b, &tile[first + 16 * k + lane % 16][16 * n + lane / 16 * 8]);
        unrolled<M>([&](int m) { addTwoBlocks(m, n, a[m], b); });
      });
    });
  }

  __device__ __forceinline__ void storeRow(int i, const Strip& strip, int firstOfWarp, float factor) {
    const int row = firstOfWarp + rowOfLane(i);
    auto* to = reinterpret_cast<std::uint32_t*>(addressIn(strip, row, colOfLane(0)));
    unrolled<kCols / 8>([&](int block) {
      if (!strip.has(row, 8 * block)) return;
      to[4 * block] = narrowPair<T>(at(i, 2 * block) * factor, at(i, 2 * block + 1) * factor);
    });
  }

 private:
  __device__ __forceinline__ void addTwoBlocks(int m, int n, const std::uint32_t (&a)[4], const std::uint32_t (&b)[4]) {
    multiplyAdd<T>(values[m][2 * n], a, b[0], b[1]);
    multiplyAdd<T>(values[m][2 * n + 1], a, b[2], b[3]);
  }
};

// Calls `use(stage, first)` for each tile of the other side, while `load(stage, first)` fetches the next.
template <typename Load, typename Use>
__device__ __forceinline__ void forEachTile(const Head& head, Load load, Use use) {
  auto& stages = shared<Stage[2]>();
  if (head.begin < head.end) load(stages[0], head.begin);
#pragma unroll 1
  for (int first = head.begin, current = 0; first < head.end; first += kTileRows, current ^= 1) {
    awaitCopies();
    __syncthreads();  // this tile is there, and no warp still uses the one before
    if (first + kTileRows < head.end) load(stages[current ^ 1], first + kTileRows);
    use(stages[current], first);
  }
}

}  // namespace trainyard::backend::cuda::kernels
