#pragma once

#include <map>
#include <optional>
#include <string>

#include "worker/data/data.h"
#include "worker/train/inputs.h"

namespace trainyard::train {

// Settings, as text, under the names that a user knows them by.
using Identity = std::map<std::string, std::string>;

// All that decides the weights after a given step. A checkpoint belongs to the runs that agree on it.
Identity trainingIdentity(const ConfigurationFile& file, const data::Loader& training, std::int64_t replicas);

// All that the ranks of one run must share: every setting but the folders, and the data.
Identity runIdentity(const ConfigurationFile& file, const data::Data& data, const config::Pipeline& pipeline);

// The first setting in which they differ, as in "train.seed is 1 there and 2 here".
std::optional<std::string> difference(const Identity& theirs, const Identity& ours);

}  // namespace trainyard::train
