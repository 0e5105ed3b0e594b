// ZIP archives whose entries are stored as they are, without compression.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trainyard::formats {

// Throws std::runtime_error with a reason that does not name the file.
class ZipReader {
 public:
  explicit ZipReader(std::string_view archive);

  std::vector<std::string> names() const;
  // Checks the entry's CRC, the first time.
  std::string_view read(const std::string& name);

 private:
  struct Entry {
    std::string_view bytes;
    std::uint32_t crc = 0;
    bool checked = false;
  };

  std::map<std::string, Entry> entries_;
};

using ZipEntries = std::vector<std::pair<std::string, std::string_view>>;

// Atomically, and without copying the entries. Each starts at a multiple of 64 bytes, for readers that map the file.
void writeZip(const std::filesystem::path& path, const ZipEntries& entries);

}  // namespace trainyard::formats
