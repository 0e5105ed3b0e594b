// This process's descendants, as Linux shows them.
#pragma once

#include <utility>
#include <vector>

#include "worker/run/process_tree.h"

namespace trainyard::run {

// Makes orphaned descendants this process's children, so that none can leave unseen. Throws if that, or /proc, is
// not to be had.
void adoptOrphans();

ProcessTree scanDescendants();

struct Reaped {
  std::vector<std::pair<int, ExitStatus>> children;
  bool noneLeft = false;
};

Reaped reapChildren();

}  // namespace trainyard::run
