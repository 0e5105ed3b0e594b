#pragma once

#include <filesystem>

#include "worker/device/device.h"

namespace trainyard::train {

// `trainyard-worker train`, as the rank that the environment names. Throws the cause of a failure.
void runTraining(const std::filesystem::path& configurationFile, DeviceKind kind);

}  // namespace trainyard::train
