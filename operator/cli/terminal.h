#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string>
#include <vector>

#include "operator/view/style.h"

namespace trainyard::cli {

inline constexpr int kTimedOut = 124;  // as timeout(1) exits

// Whether the descriptor is a terminal that can be drawn on.
bool isTerminal(int descriptor);

// It goes by NO_COLOR, the locale and the terminal's present size.
view::Style styleOf(int descriptor);

// A line of a program's, for standard output. A file or a pipe gets it as it is.
std::string logLine(const std::string& line);

void printLines(const std::vector<std::string>& lines, std::ostream& stream);

// As "json" or "yaml".
void printObject(const nlohmann::json& object, const std::string& format, std::ostream& stream);

// Draws each frame over the one before. The last stays, as any command's output does.
class LiveView {
 public:
  explicit LiveView(std::ostream& stream) : stream_(stream) {}

  void draw(const std::vector<std::string>& lines);

 private:
  std::ostream& stream_;
  std::vector<std::string> shown_;
};

}  // namespace trainyard::cli
