#pragma once

#include <optional>

#include "worker/train/checkpoints.h"
#include "worker/train/log.h"
#include "worker/train/session.h"

namespace trainyard::train {

// Brings all ranks, and the training data, to the newest checkpoint or to the start of a new run. Opens rank 0's log.
Progress start(const Session& session, const Checkpoints& checkpoints, const Schedule& schedule,
               std::optional<Log>& log);

}  // namespace trainyard::train
