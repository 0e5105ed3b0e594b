#include "operator/view/style.h"

#include <re2/re2.h>

#include <array>
#include <cstdio>
#include <ctime>

#include "common/text.h"

namespace trainyard::view {

std::string Style::paint(Ink ink, const std::string& text) const {
  return color && !text.empty() ? "\033[" + std::to_string(static_cast<int>(ink)) + "m" + text + "\033[0m" : text;
}

std::string Style::paint(api::Phase phase) const {
  using api::Phase;
  const Ink ink = phase == Phase::Failed      ? Ink::Red
                  : phase == Phase::Succeeded ? Ink::Green
                  : phase == Phase::Running   ? Ink::Cyan
                                              : Ink::Yellow;
  return paint(ink, phase == Phase::New ? "New" : std::string(name(phase)));
}

std::size_t widthOf(std::string_view text) {
  std::size_t width = 0;
  bool inColor = false;
  for (const char byte : text) {
    inColor = inColor || byte == '\033';
    if (!inColor && (byte & 0xC0) != 0x80) ++width;
    inColor = inColor && byte != 'm';
  }
  return width;
}

std::string padded(std::string text, std::size_t width) {
  return text.append(width - std::min(width, widthOf(text)), ' ');
}

static const RE2& escapeSequence() {
  static const RE2 kSequence(R"((\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)|\xc2[\x80-\x9f]))",
                             RE2::Latin1);
  return kSequence;
}

std::string withColorsOnly(const std::string& line) {
  static const RE2 kColor(R"(\x1b\[[0-9;:]*m)", RE2::Latin1);
  std::string text;
  bool colored = false;
  re2::StringPiece rest(line);
  for (re2::StringPiece sequence; RE2::PartialMatch(rest, escapeSequence(), &sequence);) {
    text += printable(std::string(rest.data(), sequence.data()), "\t\r");
    if (RE2::FullMatch(sequence, kColor)) {
      text.append(sequence.data(), sequence.size());
      colored = true;
    }
    rest.remove_prefix(sequence.data() + sequence.size() - rest.data());
  }
  return text + printable(std::string(rest), "\t\r") + (colored ? "\033[0m" : "");
}

std::string asShown(const std::string& line) {
  std::string text = line.substr(0, line.find_last_not_of('\r') + 1);
  text.erase(0, text.rfind('\r') + 1);
  RE2::GlobalReplace(&text, escapeSequence(), "");
  return printable(text);
}

std::string elapsed(std::chrono::seconds duration) {
  const auto two = [](std::int64_t major, const char* unit, std::int64_t minor, const char* minorUnit) {
    return std::to_string(major) + unit + std::to_string(100 + minor).substr(1) + minorUnit;
  };
  const std::int64_t seconds = std::max<std::int64_t>(duration.count(), 0);
  if (seconds < 60) return std::to_string(seconds) + "s";
  if (seconds < 3600) return two(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86400) return two(seconds / 3600, "h", seconds / 60 % 60, "m");
  return two(seconds / 86400, "d", seconds / 3600 % 24, "h");
}

std::string clockTime(Time time, bool date) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  localtime_r(&seconds, &fields);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), date ? "%F %T" : "%T", &fields)};
}

std::string brief(const std::string& value) {
  const auto number = readNumber(value);
  return number && value.size() > 9 && value.find('.') != std::string::npos ? brief(*number) : printable(value);
}

std::string brief(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.4g", value);
  return text.data();
}

}  // namespace trainyard::view
