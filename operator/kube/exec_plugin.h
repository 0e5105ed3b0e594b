#pragma once

#include <map>
#include <string>
#include <vector>

#include "operator/kube/credentials.h"

namespace trainyard::kube {

// A program that prints an ExecCredential, such as `aws eks get-token`.
struct ExecPlugin {
  std::vector<std::string> command;
  std::map<std::string, std::string> env;  // on top of this process's own
  std::string installHint;
};

// Throws std::runtime_error if it cannot start, fails, takes over a minute or prints no credentials.
Credentials runExecPlugin(const ExecPlugin& plugin);

}  // namespace trainyard::kube
