#include "worker/backend/tensor.h"

#include <stdexcept>

namespace trainyard::backend {

std::size_t sizeOf(DType dtype) {
  switch (dtype) {
    case DType::U8:
      return 1;
    case DType::F16:
    case DType::BF16:
      return 2;
    case DType::I32:
    case DType::F32:
      return 4;
    case DType::F64:
      return 8;
  }
  throw std::logic_error("unknown element type");
}

Tensor Tensor::view(std::int64_t firstElement, std::int64_t viewRows, std::int64_t viewCols) const {
  if (firstElement < 0 || viewRows < 0 || viewCols < 0 || firstElement + viewRows * viewCols > size()) {
    throw std::out_of_range("a view reaches outside its tensor");
  }
  return {as<std::byte>() + firstElement * sizeOf(dtype), dtype, viewRows, viewCols};
}

}  // namespace trainyard::backend
