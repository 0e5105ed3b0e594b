// What a terminal can show, and text made fit for it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "operator/api/status.h"

namespace trainyard::view {

enum class Ink { Bold = 1, Faint = 2, Red = 31, Green = 32, Yellow = 33, Blue = 34, Magenta = 35, Cyan = 36 };

struct Style {
  bool color = false;
  bool unicode = false;
  int columns = 80;
  int rows = 24;

  std::string paint(Ink ink, const std::string& text) const;

  // The phase's name, in its colour.
  std::string paint(api::Phase phase) const;
};

// In characters, of which colours take none.
std::size_t widthOf(std::string_view text);

// With spaces on its right, up to `width`.
std::string padded(std::string text, std::size_t width);

// What a terminal would end up showing of a program's line, without its colours and anything else that drives one.
std::string asShown(const std::string& line);

// A log line for a terminal that scrolls. It keeps tabs, carriage returns and its colors, which end with it.
std::string withColorsOnly(const std::string& line);

// "45s", "3m20s", "2h05m", "3d04h"
std::string elapsed(std::chrono::seconds duration);

// "14:02:11" in the user's time zone, or with `date`, "2026-03-01 14:02:11".
std::string clockTime(Time time, bool date = false);

// A metric as the program printed it, unless that is a number too long to take in.
std::string brief(const std::string& value);

// With four significant digits.
std::string brief(double value);

}  // namespace trainyard::view
