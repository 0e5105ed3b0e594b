#include "worker/train/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "common/text.h"
#include "worker/comm/world.h"

namespace trainyard::train {
namespace {

constexpr int kBarWidth = 20;
constexpr const char* kEraseLine = "\r\033[K";

void put(const std::string& text, std::FILE* stream) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

std::size_t columns() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool showsProgressBar() {
  static const bool kShows = isatty(STDOUT_FILENO) != 0 && comm::processEnvironment("TERM") != "dumb";
  return kShows;
}

// The cursor goes back to the start, so that an error's line begins there.
void drawProgressBar(double done, const std::string& text) {
  std::string bar(static_cast<std::size_t>(done * kBarWidth), '#');
  bar.resize(kBarWidth, '-');
  const std::string line = "[" + bar + "] " + std::to_string(static_cast<int>(done * 100)) + "% " + text;
  put(kEraseLine + line.substr(0, columns() - 1) + "\r", stdout);
}

void eraseProgressBar() {
  if (showsProgressBar()) put(kEraseLine, stdout);
}

void printLine(const std::string& line) {
  eraseProgressBar();
  put(printable(line) + "\n", stdout);
}

void warn(const std::string& line) {
  eraseProgressBar();
  put("warning: " + printable(line) + "\n", stderr);
}

}  // namespace trainyard::train
