#pragma once

#include <vector>

#include "worker/backend/update.h"

namespace trainyard::engine {

// A whole model in rank 0's memory, in the flat buffers of its layout. On the other ranks the vectors are empty.
struct Snapshot {
  std::vector<float> weights;
  std::vector<float> statistics;
  std::vector<std::vector<float>> moments;  // none without the optimizer's state
  backend::UpdateState update;
};

}  // namespace trainyard::engine
