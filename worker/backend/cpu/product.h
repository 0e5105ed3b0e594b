#pragma once

#include <cstdint>

namespace trainyard::backend::cpu {

// A row-major matrix that may be a block of a wider one.
struct Block {
  float* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t stride;
  bool isTransposed = false;

  float* row(std::int64_t number) const { return data + number * stride; }
  Block transposed() const { return {data, cols, rows, stride, !isTransposed}; }
};

enum class Result { Overwrite, Add };

// Of scale × a b. It uses all threads, or within a parallel region the caller's alone.
void multiplyBlocks(const Block& a, const Block& b, const Block& out, Result result, float scale = 1);

}  // namespace trainyard::backend::cpu
