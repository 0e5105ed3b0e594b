// torchrun's command line, as far as the native launcher takes it.
#pragma once

#include <chrono>

#include "worker/run/flags.h"

namespace trainyard::run {

inline constexpr const char* kShutdownTimeoutVariable = "TORCH_ELASTIC_SHUTDOWN_TIMEOUT";

struct LauncherOptions {
  int nodes = 1;
  int processes = 1;
  int nodeRank = 0;
  std::string masterAddress = "127.0.0.1";
  std::optional<int> masterPort;  // none: any free port, which only a single node can use
  std::string runId = "none";
  std::string role = "default";
  bool module = false;
  bool noPython = false;
  std::chrono::seconds shutdownTimeout{30};
  Words program;  // with its arguments

  bool operator==(const LauncherOptions&) const = default;
};

// `words` excludes the launcher's own name. Defaults come from PET_ variables. Throws UsageError.
LauncherOptions parseLauncherOptions(const Words& words, const Environment& environment);

// `command` with `address` in place of a `--master_addr` of `name`, among the flags of torchrun or trainyard-run only.
Words withMasterAddress(Words command, const std::string& name, const std::string& address);

}  // namespace trainyard::run
