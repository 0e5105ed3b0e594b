#pragma once

#include <filesystem>

#include "worker/comm/world.h"
#include "worker/config/config.h"

namespace trainyard::train {

// Where a run reads and writes. It writes nowhere else.
struct Folders {
  std::filesystem::path data;
  std::filesystem::path checkpoints;
  std::filesystem::path model;
  std::filesystem::path logs;
  std::filesystem::path curves;
};

// Throws if nothing says where the data is.
Folders foldersFor(const config::Configuration& configuration, const comm::Environment& environment);

}  // namespace trainyard::train
