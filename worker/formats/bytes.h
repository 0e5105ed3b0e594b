// Little-endian fields in binary files.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace trainyard::formats {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are");

// Reads from front to back. Throws rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::uint64_t offset = 0) : rest_(bytes) { take(offset); }

  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw std::runtime_error("it is cut short or damaged");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T get() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

 private:
  std::string_view rest_;
};

// Appends each value as a T.
template <typename T, typename... Values>
void put(std::string& out, Values... values) {
  for (const T value : {static_cast<T>(values)...}) out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace trainyard::formats
