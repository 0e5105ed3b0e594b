// Starting one process, and what that takes from the machine.
#pragma once

#include <stdexcept>

#include "worker/run/descriptor.h"
#include "worker/run/launch_plan.h"

namespace trainyard::run {

struct SpawnError : std::runtime_error {
  SpawnError(const std::string& message, int code) : std::runtime_error(message), exitCode(code) {}
  int exitCode;  // as from a shell: 127 if the program was not found, else 126
};

struct Spawned {
  int pid;
  Descriptor out;  // both non-blocking
  Descriptor err;
};

// In a session of its own, and never through a shell. Throws SpawnError.
Spawned spawn(const ProcessPlan& plan, const std::string& directory);

Environment ownEnvironment();

// The Host of one launch. Its error directory goes when it does.
class HostLease {
 public:
  HostLease(const LauncherOptions& options, const Environment& environment);
  HostLease(const HostLease&) = delete;
  HostLease& operator=(const HostLease&) = delete;
  ~HostLease();

  const Host& host() const { return host_; }

 private:
  Host host_;
};

}  // namespace trainyard::run
