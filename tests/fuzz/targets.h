#pragma once

#include <functional>
#include <map>
#include <string>

namespace trainyard::fuzz {

// A target may refuse its input with std::runtime_error or std::invalid_argument, whose messages are written for users.
// Any other exception is a finding.
using Targets = std::map<std::string, std::function<void(const std::string& input)>>;

Targets operatorTargets();
Targets workerTargets();

// Ends the process unless it holds.
void require(bool holds, const char* what);

}  // namespace trainyard::fuzz
