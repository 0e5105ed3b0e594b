#pragma once

#include "worker/protocol/messages.h"

namespace trainyard::run {

inline constexpr std::size_t kMaxTerminationBytes = 4096;  // the kubelet cuts what is longer

// `report` as JSON of at most that size. The start of the log tail goes first, then metrics.
std::string terminationMessage(protocol::Report report);

}  // namespace trainyard::run
