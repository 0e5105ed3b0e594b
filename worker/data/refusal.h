// How bad data is reported.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/text.h"

namespace trainyard::data {

struct Place {
  const std::filesystem::path& file;
  std::int64_t line = 0;  // from 1, or 0 if the file has none

  std::string text() const { return file.string() + (line > 0 ? ", line " + std::to_string(line) + "," : ""); }
};

// `what` goes on from the file's name, as in "is empty".
[[noreturn]] inline void refuse(const Place& place, const std::string& what) {
  throw std::runtime_error(place.text() + " " + what);
}

[[noreturn]] inline void refuse(const std::filesystem::path& file, const std::string& what) {
  refuse(Place{file}, what);
}

inline std::string inQuotes(std::string_view value) { return '"' + printable(shorten(value, 40)) + '"'; }

inline std::string listing(const std::vector<std::string>& names) {
  return names.empty() ? "nothing" : printable(shorten(join(names, ", "), 200));
}

}  // namespace trainyard::data
