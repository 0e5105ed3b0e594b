// What both command lines have in common.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard::run {

using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

inline constexpr int kUsageExitCode = 2;
inline constexpr int kMaxProcesses = 1024;
inline constexpr int kMaxPort = 65535;
inline constexpr int kMaxGraceSeconds = 7 * 24 * 3600;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Walks the flags at the start of a command line, which end at "--" or at the first word that is not a flag.
class FlagReader {
 public:
  explicit FlagReader(const Words& words, std::size_t first = 0) : words_(words), next_(first) {}

  // The next flag as it was typed, without any "=value".
  std::optional<std::string> next();

  bool hasAttachedValue() const { return attached_.has_value(); }

  // Takes that flag's value, from "--flag=value" or "--flag value". Throws UsageError if there is none.
  std::string value();

  // The index of the word last taken.
  std::size_t position() const { return next_ - 1; }

  // What follows the flags, once next() has found no more.
  Words rest() const;

 private:
  const Words& words_;
  std::size_t next_;
  std::string flag_;
  std::optional<std::string> attached_;
};

// Throws UsageError, naming `source`.
int parseInteger(const std::string& source, std::string_view text, int least, int most);

std::string_view baseName(std::string_view path);

}  // namespace trainyard::run
