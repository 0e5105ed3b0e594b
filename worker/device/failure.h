#pragma once

#include <exception>
#include <stdexcept>

namespace trainyard::device {

// The loss or a weight is no longer finite. This has an exit code of its own.
class Diverged : public std::runtime_error {
  using runtime_error::runtime_error;
};

// Prints the cause as one line, leaves it in TORCHELASTIC_ERROR_FILE and ends the process. For any thread.
[[noreturn]] void fail(const std::exception& error);

// Sends every uncaught exception to fail(). Nothing is unwound on that way, which is the point: the cause is out before
// the peers lose this rank and report that, and no destructor waits for a GPU or a thread that is stuck.
void reportUncaughtExceptions();

}  // namespace trainyard::device
