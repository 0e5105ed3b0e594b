#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

struct inflate_state;

namespace trainyard::formats {

bool looksGzipped(std::span<const std::uint8_t> start);

// The CRC-32 that gzip uses. Pass an earlier result as `crc` to go on from it.
std::uint32_t checksum(std::span<const std::uint8_t> bytes, std::uint32_t crc = 0);

// Inflates a file as it is read, so that the compressed form is never in memory whole.
class GzipReader {
 public:
  // Replaces its argument with the next compressed bytes, or with none at the end.
  using Source = std::function<void(std::string&)>;

  explicit GzipReader(const std::filesystem::path& path);
  GzipReader(std::filesystem::path path, Source source);
  ~GzipReader();

  // Fills `out`, or as much of it as the file has left, and returns the count. Throws, naming the file, if that is
  // damaged or cut short. The checksum is only sure to have been compared once a call has come up short.
  std::size_t read(std::span<std::uint8_t> out);
  // The same, but returns as soon as it has anything.
  std::size_t readSome(std::span<std::uint8_t> out);

 private:
  bool refill();

  std::filesystem::path path_;
  Source source_;
  std::string input_;
  std::unique_ptr<inflate_state> state_;
};

}  // namespace trainyard::formats
