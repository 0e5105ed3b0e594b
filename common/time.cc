#include "common/time.h"

#include <array>
#include <cstring>
#include <ctime>

namespace trainyard {

std::string formatTime(Time time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields)};
}

std::optional<Time> parseTime(const std::string& text) {
  std::tm fields{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr || strptime(rest + std::strspn(rest, ".0123456789"), "%z", &fields) == nullptr)
    return std::nullopt;
  const auto offset = fields.tm_gmtoff;
  return std::chrono::system_clock::from_time_t(timegm(&fields) - offset);
}

}  // namespace trainyard
