#include "worker/data/npy.h"

#include <cstring>

#include "worker/backend/half.h"
#include "worker/data/table.h"

namespace trainyard::data {
namespace {

using Kind = Element::Kind;

constexpr double kMostValues = 1e15;

template <typename From, typename To>
void convertAs(const char* from, std::int64_t stride, std::int64_t count, To* to) {
  for (std::int64_t i = 0; i < count; ++i, from += stride * sizeof(From)) {
    From value;
    std::memcpy(&value, from, sizeof value);
    if constexpr (std::is_same_v<From, backend::Half>) {
      to[i] = static_cast<To>(backend::widen(value));
    } else {
      to[i] = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number
    }
  }
}

template <typename To, typename... From>
void convertBySize(std::size_t size, const char* from, std::int64_t stride, std::int64_t count, To* to) {
  ((sizeof(From) == size ? convertAs<From>(from, stride, count, to) : void()), ...);
}

// What stands between `open` and `close` after a key of the header's dict.
std::string_view valueOf(std::string_view dict, std::string_view key, char open, char close) {
  const std::size_t at = dict.find(key);
  const std::size_t first = at == dict.npos ? at : dict.find(open, at + key.size());
  return first == dict.npos ? "?" : dict.substr(first + 1, dict.find(close, first + 1) - first - 1);
}

Element elementOf(std::string_view type, const std::filesystem::path& path) {
  if (type == "|b1") return {Kind::Boolean, 1};
  if (type.size() == 3 && (type[0] == '<' || type[0] == '|') && std::string_view("1248").find(type[2]) != type.npos) {
    const std::int64_t size = type[2] - '0';
    if (type[1] == 'u') return {Kind::Unsigned, size};
    if (type[1] == 'i') return {Kind::Signed, size};
    if (type[1] == 'f' && size > 1) return {Kind::Float, size};
  }
  refuse(path, "has the dtype " + inQuotes(type) + "; save little-endian numbers, as with .astype(\"float32\")");
}

}  // namespace

template <typename T>
void convert(Element element, const char* from, std::int64_t stride, std::int64_t count, T* to) {
  if (element.kind == Kind::Float) {
    convertBySize<T, backend::Half, float, double>(element.size, from, stride, count, to);
  } else if (element.kind == Kind::Signed) {
    convertBySize<T, std::int8_t, std::int16_t, std::int32_t, std::int64_t>(element.size, from, stride, count, to);
  } else {
    convertBySize<T, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(element.size, from, stride, count, to);
  }
}

template void convert(Element, const char*, std::int64_t, std::int64_t, float*);
template void convert(Element, const char*, std::int64_t, std::int64_t, double*);
template void convert(Element, const char*, std::int64_t, std::int64_t, std::int64_t*);

bool looksLikeNpy(std::string_view start) { return start.starts_with("\x93NUMPY"); }

NpyHeader readNpyHeader(std::string_view start, const std::filesystem::path& path) {
  if (!looksLikeNpy(start) || start.size() < 12) refuse(path, "is not a .npy file; write it with numpy.save");
  const Element lengthField{Kind::Unsigned, start[6] == 1 ? 2 : 4};
  std::int64_t length = 0;
  convert(lengthField, &start[8], 1, 1, &length);
  NpyHeader header{static_cast<std::size_t>(8 + lengthField.size + length)};
  if (header.size > start.size()) refuse(path, "ends within its header; copy it again");
  const std::string_view dict = start.substr(8 + lengthField.size, length);

  header.element = elementOf(valueOf(dict, "'descr'", '\'', '\''), path);
  for (const std::string& text : split(valueOf(dict, "'shape'", '(', ')'), ',')) {
    if (trimmed(text).empty()) continue;
    const double size = parseNumber(text).value_or(-1);
    if (size == 0) refuse(path, "holds no data");
    if (!(size >= 1 && size * static_cast<double>(header.count) < kMostValues)) {
      refuse(path, "has a damaged header; copy it again");
    }
    header.shape.push_back(static_cast<std::int64_t>(size));
    header.count *= header.shape.back();
  }
  if (header.shape.empty()) refuse(path, "holds a single number; save an array");
  header.columnMajor = header.shape.size() > 1 && trimmed(valueOf(dict, "'fortran_order'", ':', ',')) == "True";
  if (header.columnMajor && header.shape.size() > 2) {
    refuse(path, "is in Fortran's order; save numpy.ascontiguousarray() of it");
  }
  return header;
}

void checkValueBytes(std::int64_t found, std::int64_t stated, const std::filesystem::path& path) {
  if (found == stated) return;
  refuse(path, std::string("has ") + (found < stated ? "fewer" : "more") + " than the " + std::to_string(stated) +
                   " bytes of data that its header states; copy it again");
}

}  // namespace trainyard::data
