#pragma once

#include "operator/api/status.h"
#include "operator/lifecycle/member.h"

namespace trainyard::lifecycle {

// What ended `attempt`: the most believable kind of cause (see protocol::Reason), and the oldest of that kind.
// Pods that are missing count only if the attempt had `started`; before that they have yet to be made.
// A rank that exited with `fatalExitCode` comes before all of them.
api::Failure findCause(const Members& members, int attempt, bool started, std::optional<int> fatalExitCode);

// Whether another attempt would only fail the same way.
bool isFatal(const api::Failure& failure, std::optional<int> fatalExitCode);

// Whether the restart after it counts against maxRestarts.
bool isCharged(const api::Failure& failure);

// "rank 3 failed with exit code 1 (pod bert-0-x7k2p on node1): ValueError: bad shape"
std::string describe(const api::Failure& failure);

}  // namespace trainyard::lifecycle
