// The two hooks that judge evaluations: the best checkpoint, and early stop.
#pragma once

#include <cmath>
#include <cstdint>

#include "worker/config/train.h"

namespace trainyard::train {

// What they remember. A best value is NaN until there is one.
struct Standing {
  double bestSaved = NAN;
  double bestForPatience = NAN;
  std::int64_t evaluationsWithoutGain = 0;
  bool stopping = false;  // at the end of the epoch
};

// Records the value, and says whether it is to be saved. A tie keeps the earlier one.
bool isNewBest(const config::BestCheckpoint& options, double value, Standing& standing);

void judgePatience(const config::EarlyStop& options, double value, Standing& standing);

}  // namespace trainyard::train
