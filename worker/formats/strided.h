#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard::formats {

// A tensor as PyTorch keeps it: a view of a storage. Offset and strides count elements.
struct Strided {
  std::string_view storage;
  std::uint64_t elementSize = 1;
  std::int64_t offset = 0;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;

  // The rest may be called only if this holds and no length is 0.
  bool liesInStorage() const;
  bool isDense() const;
  std::string gather() const;  // in row-major order
};

}  // namespace trainyard::formats
