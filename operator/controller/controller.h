#pragma once

#include <string>

#include "operator/plan/settings.h"

namespace trainyard::controller {

struct Options {
  std::string kubeconfig;  // empty in a pod
  std::string context;
  std::string namespaceName;  // of the Service and the Secret
  std::string service;
  std::string secret = "trainyard-ca";
  int port = 8443;
  plan::Settings settings;  // its operatorAddress, if set, stands in for the Service
};

// Runs the operator until the process ends. Throws std::runtime_error if it cannot start.
[[noreturn]] void run(Options options);

}  // namespace trainyard::controller
