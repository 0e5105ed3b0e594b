#pragma once

#include <string>
#include <utility>
#include <vector>

#include "worker/config/train.h"
#include "worker/engine/engine.h"

namespace trainyard::train {

// Numbers by name, in the order in which they are written.
using Metrics = std::vector<std::pair<std::string, double>>;

Metrics metricsOf(const engine::Evaluated& evaluated, const config::Evaluation& wanted);

// Throws if there is none of that name.
double valueOf(const Metrics& metrics, const std::string& name);

// The shortest text that reads back as the same number.
std::string shortest(double number);

// On one line, with null for what is not finite.
std::string jsonObject(const Metrics& metrics);

}  // namespace trainyard::train
