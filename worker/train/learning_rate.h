#pragma once

#include <cstdint>

#include "worker/config/train.h"

namespace trainyard::train {

// The rate after `t` steps of the scheduler, which are epochs unless it goes by step.
double learningRate(double base, const config::LrScheduler& scheduler, std::int64_t t);

}  // namespace trainyard::train
