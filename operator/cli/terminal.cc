#include "operator/cli/terminal.h"

#include <re2/re2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "common/yaml.h"

namespace trainyard::cli {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool isTerminal(int descriptor) { return ::isatty(descriptor) == 1 && variable("TERM") != "dumb"; }

view::Style styleOf(int descriptor) {
  view::Style style{.color = isTerminal(descriptor) && variable("NO_COLOR").empty()};
  for (const char* name : {"LANG", "LC_CTYPE", "LC_ALL"}) {
    if (!variable(name).empty()) style.unicode = RE2::PartialMatch(variable(name), "(?i)utf-?8");
  }
  if (winsize size{}; ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    style.columns = size.ws_col;
    style.rows = size.ws_row;
  }
  return style;
}

std::string logLine(const std::string& line) {
  static const bool kTerminal = ::isatty(STDOUT_FILENO) != 0;
  return kTerminal ? view::withColorsOnly(line) : line;
}

void printLines(const std::vector<std::string>& lines, std::ostream& stream) {
  for (const std::string& line : lines) stream << line << "\n";
  stream.flush();
}

void printObject(const nlohmann::json& object, const std::string& format, std::ostream& stream) {
  stream << (format == "json" ? object.dump(2) + "\n" : toYaml(object));
}

void LiveView::draw(const std::vector<std::string>& lines) {
  if (lines == shown_) return;
  // With wrapping off each line takes one row, whatever the width of its characters.
  std::string frame = "\033[?7l\r";
  if (!shown_.empty()) frame += "\033[" + std::to_string(shown_.size()) + "A";
  for (const std::string& line : lines) frame.append("\033[K").append(line).append("\n");
  stream_ << frame << "\033[J\033[?7h" << std::flush;
  shown_ = lines;
}

}  // namespace trainyard::cli
