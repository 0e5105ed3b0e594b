// Finding the error in a program's output. Pure.
#pragma once

#include <optional>
#include <string_view>

#include "worker/protocol/messages.h"
#include "worker/run/log_tail.h"

namespace trainyard::run {

struct ErrorLine {
  protocol::Reason reason;
  std::string message;
  Time time;
  std::size_t linesAfter;  // other than warnings and the rest of its own message
};

// The Python exceptions, `error: ...` lines and uncaught C++ exceptions in `lines`, oldest first. A chain of
// exceptions counts as one.
std::vector<ErrorLine> findErrors(const Lines& lines);

// For a program that failed with none of those: a late line that sounds like an error, or else the last.
std::optional<ErrorLine> lastWords(const Lines& lines);

protocol::Reason classify(std::string_view text);

bool startsTraceback(std::string_view line);

}  // namespace trainyard::run
