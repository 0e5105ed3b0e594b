#include "common/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

namespace trainyard {
namespace {

constexpr std::size_t kLongestCompared = 128;

std::size_t editDistance(std::string_view a, std::string_view b) {
  a = a.substr(0, kLongestCompared);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates, std::size_t count) {
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  ranked.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) ranked.emplace_back(editDistance(word, candidates[i]), i);
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(count, ranked.size()); ++i) names.push_back(candidates[ranked[i].second]);
  return names;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const auto best = nearest(word, candidates, 1);
  if (best.empty()) return "remove it";
  if (editDistance(word, best[0]) <= std::max<std::size_t>(2, word.size() / 3)) {
    return "did you mean \"" + best[0] + "\"?";
  }
  return "use one of " + join(candidates, ", ");
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string shorten(std::string_view text, std::size_t maxBytes) {
  constexpr std::string_view kMark = "...";
  if (text.size() <= maxBytes) return std::string(text);
  if (maxBytes < kMark.size()) return "";
  std::size_t end = maxBytes - kMark.size();
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)).append(kMark);
}

std::string doubleDollars(const std::string& text) {
  std::string result;
  for (const char letter : text) result.append(letter == '$' ? 2 : 1, letter);
  return result;
}

std::string printable(std::string text, std::string_view keep) {
  for (char& letter : text) {
    if (std::iscntrl(static_cast<unsigned char>(letter)) != 0 && keep.find(letter) == std::string_view::npos)
      letter = ' ';
  }
  // U+0080 to U+009F are controls too.
  for (auto at = text.find('\xC2'); at != std::string::npos; at = text.find('\xC2', at + 1)) {
    if ((text[at + 1] & 0xE0) == 0x80) text[at] = text[at + 1] = ' ';
  }
  return text;
}

std::optional<double> readNumber(std::string text) {
  text.erase(text.find_last_not_of(",.;%)]} ") + 1);
  text.erase(0, text.find_first_not_of("+ "));
  // Only between thousands; "0,41" must not pass for 41.
  for (std::size_t comma = text.find(','); comma != std::string::npos; comma = text.find(',')) {
    const std::size_t next = std::min(text.find_first_not_of("0123456789", comma + 1), text.size());
    if (next != comma + 4 || text.starts_with('0') || text.starts_with("-0")) return std::nullopt;
    text.erase(comma, 1);
  }
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string hostAndPort(const std::string& host, const std::string& port) {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

}  // namespace trainyard
