#pragma once

#include "operator/api/status.h"
#include "operator/lifecycle/member.h"

namespace trainyard::lifecycle {

// Takes each figure from the lowest node rank that reports it. Those that nobody reports stay as they are.
void updateProgress(api::Status& status, const Members& members);

}  // namespace trainyard::lifecycle
