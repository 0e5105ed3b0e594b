#include "worker/formats/strided.h"

namespace trainyard::formats {

bool Strided::liesInStorage() const {
  if (offset < 0 || strides.size() != shape.size()) return false;
  std::int64_t last = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t span = 0;
    if (strides[axis] < 0 || __builtin_mul_overflow(shape[axis] - 1, strides[axis], &span) ||
        __builtin_add_overflow(last, span, &last)) {
      return false;
    }
  }
  return static_cast<std::uint64_t>(last) < storage.size() / elementSize;
}

bool Strided::isDense() const {
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

std::string Strided::gather() const {
  std::uint64_t size = elementSize;
  for (const std::int64_t length : shape) size *= length;
  std::string dense(size, '\0');
  std::vector<std::int64_t> index(shape.size());
  std::int64_t from = offset;
  for (std::uint64_t to = 0; to < size; to += elementSize) {
    storage.copy(&dense[to], elementSize, from * elementSize);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        from += strides[axis];
        break;
      }
      from -= (shape[axis] - 1) * strides[axis];
      index[axis] = 0;
    }
  }
  return dense;
}

}  // namespace trainyard::formats
