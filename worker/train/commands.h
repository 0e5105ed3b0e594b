// The worker's commands, as the rank that the environment names. Each returns the exit code, or throws the cause.
#pragma once

#include <string>

#include "worker/config/config.h"
#include "worker/device/device.h"

namespace trainyard::train {

struct Options {
  std::string configuration;
  std::string checkpoint;  // to evaluate
  device::Kind device = device::Kind::Cpu;
  config::Pipeline pipeline;
};

int runTraining(const Options& options);
int runEvaluation(const Options& options);

}  // namespace trainyard::train
