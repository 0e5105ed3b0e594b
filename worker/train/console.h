// Standard output: plain lines, and on a terminal a progress bar below them.
#pragma once

#include <string>

namespace trainyard::train {

bool showsProgressBar();

// Replaces the bar. `done` is from 0 to 1.
void drawProgressBar(double done, const std::string& text);
void eraseProgressBar();

// Whole and at once, in place of the bar.
void printLine(const std::string& line);
// The same, on standard error.
void warn(const std::string& line);

}  // namespace trainyard::train
