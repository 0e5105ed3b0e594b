#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <vector>

struct inflate_state;

namespace trainyard::formats {

bool looksGzipped(std::span<const std::uint8_t> start);

// The CRC-32 that gzip uses. Pass an earlier result as `crc` to go on from it.
std::uint32_t checksum(std::span<const std::uint8_t> bytes, std::uint32_t crc = 0);

// Inflates a file as it is read, so that the compressed form is never in memory whole.
class GzipReader {
 public:
  explicit GzipReader(const std::filesystem::path& path);
  ~GzipReader();

  // Fills `out`, or as much of it as the file has left, and returns the count. Throws, naming the file, if that is
  // damaged or cut short. The checksum is only sure to have been compared once a call has come up short.
  std::size_t read(std::span<std::uint8_t> out);

 private:
  bool refill();

  std::filesystem::path path_;
  std::ifstream file_;
  std::vector<std::uint8_t> input_;
  std::unique_ptr<inflate_state> state_;
};

}  // namespace trainyard::formats
