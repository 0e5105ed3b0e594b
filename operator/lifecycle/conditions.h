#pragma once

#include "operator/api/status.h"

namespace trainyard::lifecycle {

// Derives every condition from the phase, so that no two can disagree. `reason` goes on all of them.
void updateConditions(api::Status& status, const std::string& reason, Time now);

}  // namespace trainyard::lifecycle
