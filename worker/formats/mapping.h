#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace trainyard::formats {

// Memory from mmap. Its address survives a move.
class Mapping {
 public:
  // Read-only, and shared with the other ranks of this machine. Throws, naming the file.
  static Mapping ofFile(const std::filesystem::path& path);
  // Zeros that take no memory until they are written.
  static Mapping anonymous(std::size_t size);

  std::span<std::uint8_t> bytes() const { return {start_.get(), start_.get_deleter().size}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(start_.get()), bytes().size()}; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::uint8_t* start) const;
  };

  Mapping(void* start, std::size_t size) : start_(static_cast<std::uint8_t*>(start), Unmap{size}) {}

  std::unique_ptr<std::uint8_t, Unmap> start_;
};

}  // namespace trainyard::formats
