#include "tests/emulator/matrices.h"

#include <cstring>

#include "worker/backend/half.h"

namespace trainyard::emulator {
namespace {

struct Load {
  std::uint32_t* registers;
  const void* address;
};

// Lanes 8m to 8m + 7 give the rows of matrix m, which goes to register m. Four neighbouring lanes receive one row, or
// if transposed one column.
template <bool kTransposed>
void loadStep(const Lanes& lanes) {
  std::uint16_t matrices[4][8][8];
  for (int lane = 0; lane < kLanes; ++lane) {
    std::memcpy(matrices[lane / 8][lane % 8], static_cast<Load*>(lanes[lane])->address, 16);
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int m = 0; m < 4; ++m) {
      const auto element = [&](int i) -> std::uint32_t {
        return kTransposed ? matrices[m][lane % 4 * 2 + i][lane / 4] : matrices[m][lane / 4][lane % 4 * 2 + i];
      };
      static_cast<Load*>(lanes[lane])->registers[m] = element(0) | element(1) << 16;
    }
  }
}

struct Fragments {
  const std::uint32_t* a;
  const std::uint32_t* b;
  float* c;
};

// The rows and columns are those of "Matrix Fragments for mma.m16n8k16 with floating point type". Only registers are
// touched, so the sanitizers have nothing to find for their time.
template <typename T>
__attribute__((no_sanitize("address", "undefined"))) void multiplyStep(const Lanes& lanes) {
  float a[16][16];
  float b[16][8];
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto& held = *static_cast<Fragments*>(lanes[lane]);
    const int group = lane >> 2;
    const int inGroup = lane % 4;
    for (int i = 0; i < 8; ++i) {
      const int row = i < 2 || (4 <= i && i < 6) ? group : group + 8;
      const int col = inGroup * 2 + (i & 1) + (i < 4 ? 0 : 8);
      a[row][col] = backend::widen(T{static_cast<std::uint16_t>(held.a[i / 2] >> 16 * (i & 1))});
    }
    for (int i = 0; i < 4; ++i) {
      const int row = inGroup * 2 + (i & 1) + (i < 2 ? 0 : 8);
      b[row][group] = backend::widen(T{static_cast<std::uint16_t>(held.b[i / 2] >> 16 * (i & 1))});
    }
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const int row = (lane >> 2) + (i < 2 ? 0 : 8);
      const int col = lane % 4 * 2 + (i & 1);
      float sum = 0;
      for (int k = 0; k < 16; ++k) sum += a[row][k] * b[k][col];
      static_cast<Fragments*>(lanes[lane])->c[i] += sum;
    }
  }
}

}  // namespace

void ldmatrix(std::uint32_t (&registers)[4], const void* address, bool transposed, const Site& site) {
  if (!isShared(address) || reinterpret_cast<std::uintptr_t>(address) % 16 != 0) {
    fail("a matrix's row is not at a multiple of 16 bytes in shared memory", site);
  }
  Load load{registers, address};
  meetWarp(transposed ? loadStep<true> : loadStep<false>, &load, site);
}

void mma(float (&c)[4], const std::uint32_t (&a)[4], const std::uint32_t (&b)[2], bool bfloat, const Site& site) {
  Fragments fragments{a, b, c};
  meetWarp(bfloat ? multiplyStep<backend::BFloat> : multiplyStep<backend::Half>, &fragments, site);
}

}  // namespace trainyard::emulator
