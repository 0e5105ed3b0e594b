#pragma once

#include <map>
#include <optional>
#include <string>

#include "worker/config/config.h"
#include "worker/data/dataset.h"

namespace trainyard::train {

// Settings, as text, under the names that a user knows them by.
using Identity = std::map<std::string, std::string>;

// All that decides the weights after a given step. A checkpoint belongs to the runs that agree on it.
Identity trainingIdentity(const config::Configuration& configuration, const data::Dataset& dataset, int worldSize);

// What else decides when the ranks talk to each other.
Identity pacingIdentity(const config::Configuration& configuration, const std::optional<data::Dataset>& testSet);

// The first of our settings that `theirs` does not share, as in "train.seed is 1 there and 2 here".
std::optional<std::string> difference(const Identity& theirs, const Identity& ours);

}  // namespace trainyard::train
