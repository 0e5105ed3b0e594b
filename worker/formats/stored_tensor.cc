#include "worker/formats/stored_tensor.h"

#include <cstring>
#include <map>
#include <stdexcept>

#include "worker/backend/half.h"

namespace trainyard::formats {
namespace {

float widen(double x) { return static_cast<float>(x); }

template <typename T>
void widenAll(std::string_view bytes, float* out) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(T); ++i) {
    T value;
    std::memcpy(&value, bytes.data() + i * sizeof(T), sizeof(T));
    out[i] = widen(value);
  }
}

}  // namespace

std::uint64_t byteSize(const std::string& dtype, const std::vector<std::int64_t>& shape) {
  static const std::map<std::string, std::int64_t> kSizes = {
      {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"F8_E4M3", 1}, {"F8_E5M2", 1}, {"U16", 2}, {"I16", 2}, {"F16", 2},
      {"BF16", 2}, {"U32", 4}, {"I32", 4}, {"F32", 4},     {"U64", 8},     {"I64", 8}, {"F64", 8}};
  const auto found = kSizes.find(dtype);
  if (found == kSizes.end()) throw std::runtime_error("the type " + dtype + " is unknown");
  std::int64_t size = found->second;
  for (const std::int64_t length : shape) {
    if (length < 0 || __builtin_mul_overflow(size, length, &size)) throw std::runtime_error("a shape is impossible");
  }
  return size;
}

void copyAsFloats(const StoredTensor& tensor, float* out) {
  if (tensor.dtype == "F32") {
    tensor.bytes.copy(reinterpret_cast<char*>(out), tensor.bytes.size());
  } else if (tensor.dtype == "F64") {
    widenAll<double>(tensor.bytes, out);
  } else if (tensor.dtype == "F16") {
    widenAll<backend::Half>(tensor.bytes, out);
  } else if (tensor.dtype == "BF16") {
    widenAll<backend::BFloat>(tensor.bytes, out);
  } else {
    throw std::runtime_error("found a tensor of type " + tensor.dtype + ", expected F64, F32, F16 or BF16");
  }
}

}  // namespace trainyard::formats
