// The part of PyTorch's TCPStore protocol (2.3 and later) that the worker uses. A request is a type byte and its
// fields. Integers are in the host's byte order; a string is its length in 64 bits, then its bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace trainyard::comm::wire {

enum class Query : std::uint8_t {
  Validate = 0,  // kMagic; must come first
  Set = 1,       // key, value
  Get = 3,       // key → value
  Add = 4,       // key, i64 → the i64 total
  Wait = 6,      // u64 n, n keys → a byte 0, once all of them exist
};

constexpr std::uint32_t kMagic = 0x3C85F7CE;
constexpr std::uint64_t kLongestString = 8 << 20;

struct Malformed : std::runtime_error {
  Malformed() : std::runtime_error("what answers on MASTER_PORT is not a rendezvous store; choose another port") {}
};

template <typename T>
std::string encode(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline std::string encodeString(const std::string& text) { return encode<std::uint64_t>(text.size()) + text; }

// Takes fields off the front of what has arrived so far. Once one is incomplete, so are all after it.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T number() {
    T value{};
    if (const std::string_view bytes = take(sizeof value); complete_) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  std::string string() {
    const auto size = number<std::uint64_t>();
    if (size > kLongestString) throw Malformed();
    return std::string(take(size));
  }

  bool complete() const { return complete_; }
  std::size_t unread() const { return rest_.size(); }

 private:
  std::string_view take(std::size_t size) {
    complete_ = complete_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, complete_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool complete_ = true;
};

}  // namespace trainyard::comm::wire
