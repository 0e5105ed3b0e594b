// Arrays of numbers, and NumPy's file for them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace trainyard::data {

// Little-endian.
struct Element {
  enum class Kind { Unsigned, Signed, Float, Boolean };
  Kind kind = Kind::Unsigned;
  std::int64_t size = 1;

  bool operator==(const Element&) const = default;
};

// Converts `count` elements that lie `stride` elements apart. For float, double and std::int64_t.
template <typename T>
void convert(Element element, const char* from, std::int64_t stride, std::int64_t count, T* to);

struct NpyHeader {
  std::size_t size = 0;  // the values follow
  Element element;
  std::vector<std::int64_t> shape;
  std::int64_t count = 1;
  bool columnMajor = false;  // only with two dimensions
};

bool looksLikeNpy(std::string_view start);

// Throws, naming the file.
NpyHeader readNpyHeader(std::string_view start, const std::filesystem::path& path);

// Throws unless the file has as many bytes of values as its header states.
void checkValueBytes(std::int64_t found, std::int64_t stated, const std::filesystem::path& path);

}  // namespace trainyard::data
