#pragma once

namespace trainyard::run {

// How a process ended.
struct ExitStatus {
  int code = 0;    // 128 + n after signal n
  int signal = 0;  // 0 if it exited

  static ExitStatus ofSignal(int signal) { return {128 + signal, signal}; }

  // From what wait(2) gives.
  static ExitStatus ofWaitStatus(int status) {
    return (status & 0x7f) == 0 ? ExitStatus{(status >> 8) & 0xff} : ofSignal(status & 0x7f);
  }

  bool operator==(const ExitStatus&) const = default;
};

}  // namespace trainyard::run
