#include "worker/backend/cpu/widened.h"

#include <stdexcept>

#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

bool isNarrow(const Tensor& tensor) { return tensor && tensor.dtype != DType::F32; }

}  // namespace

Widened::~Widened() {
  for (const StandIn& standIn : standIns_) {
    if (standIn.written) convert(standIn.wide, standIn.narrow);
  }
}

Tensor Widened::input(const Tensor& tensor) {
  if (!isNarrow(tensor)) return tensor;
  const Tensor wide = standInFor(tensor).wide;
  convert(tensor, wide);
  return wide;
}

Tensor Widened::output(const Tensor& tensor) {
  if (!isNarrow(tensor)) return tensor;
  StandIn& standIn = standInFor(tensor);
  standIn.written = true;
  return standIn.wide;
}

Widened::StandIn& Widened::standInFor(const Tensor& tensor) {
  for (std::size_t i = 0; i < kMostTensors; ++i) {
    auto& [narrow, wide, written] = standIns_[i];
    if (!narrow) {
      wide = {room_[i].take<float>(tensor.size()), DType::F32, tensor.rows, tensor.cols};
      narrow = tensor;
    }
    if (narrow.data == tensor.data && narrow.rows == tensor.rows && narrow.cols == tensor.cols) return standIns_[i];
  }
  throw std::logic_error("an operation has more 16-bit tensors than there are stand-ins");
}

}  // namespace trainyard::backend::cpu
