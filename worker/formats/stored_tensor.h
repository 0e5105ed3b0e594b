#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard::formats {

// A dense row-major tensor in a file.
struct StoredTensor {
  std::string dtype;  // as safetensors names it, such as "F32"
  std::vector<std::int64_t> shape;
  std::string_view bytes;  // not owned, and not aligned

  bool operator==(const StoredTensor&) const = default;
};

// What a dense tensor takes. Throws if the type is unknown, a length is negative or the product overflows.
std::uint64_t byteSize(const std::string& dtype, const std::vector<std::int64_t>& shape);

// Writes its values to `out`. Throws unless it is F64, F32, F16 or BF16.
void copyAsFloats(const StoredTensor& tensor, float* out);

}  // namespace trainyard::formats
