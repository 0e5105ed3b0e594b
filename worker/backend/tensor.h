#pragma once

#include <cstddef>
#include <cstdint>

namespace trainyard::backend {

enum class DType { U8, I32, F16, BF16, F32, F64 };

std::size_t sizeOf(DType dtype);

// Backends align what they allocate to this many bytes, and matrix products expect it of their operands.
constexpr std::size_t kAlignment = 256;

// A view of a dense row-major matrix in a backend's memory, which the host may not be able to read. It owns nothing.
struct Tensor {
  void* data = nullptr;
  DType dtype = DType::F32;
  std::int64_t rows = 0;
  std::int64_t cols = 0;

  std::int64_t size() const { return rows * cols; }
  std::size_t bytes() const { return size() * sizeOf(dtype); }
  explicit operator bool() const { return data != nullptr; }

  template <typename T>
  T* as() const {
    return static_cast<T*>(data);
  }

  // These throw std::out_of_range rather than reach past the end.
  Tensor firstRows(std::int64_t count) const { return view(0, count, cols); }
  Tensor view(std::int64_t firstElement, std::int64_t viewRows, std::int64_t viewCols) const;
};

}  // namespace trainyard::backend
