// Bytes that may be more than fits in memory.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "worker/data/byte_stream.h"

namespace trainyard::data {

struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  template <typename T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(view.data()), view.size() / sizeof(T)};
  }
};

// Collects bytes in memory and, once they are many, in a temporary file that has no name.
class Spool {
 public:
  explicit Spool(std::size_t inMemory = 16 << 20) : inMemory_(inMemory) {}

  template <typename T>
  void append(const T* values, std::size_t count) {
    pending_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
    if (pending_.size() > inMemory_) flush();
  }

  Bytes finish() &&;

 private:
  void flush();

  std::size_t inMemory_;
  std::string pending_;
  std::unique_ptr<Descriptor> file_;
};

// Maps a file or, if it is gzipped, a spool of what it holds.
Bytes mapInflated(const std::filesystem::path& path);

std::uint32_t checksumOf(std::string_view bytes, std::uint32_t before = 0);
// Of the first MiB, which tells large files apart well enough.
std::uint32_t checksumOfStart(std::string_view bytes, std::uint32_t before = 0);

}  // namespace trainyard::data
