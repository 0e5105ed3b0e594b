#pragma once

#include <map>
#include <set>

#include "worker/run/clock.h"
#include "worker/run/console.h"
#include "worker/run/process_tree.h"

namespace trainyard::run {

// Gets a stop signal to each training process once, and keeps launchers from cutting their time short.
class GracefulStop {
 public:
  GracefulStop(int signal, Console& console) : signal_(signal), console_(console) {}

  // To be called now and then, until no descendant is left or the grace is over.
  void update(const ProcessTree& tree, Time now);

 private:
  void reach(const ProcessTree& tree, const Process& process, Time now);

  int signal_;
  Console& console_;
  std::set<int> reached_;
  std::map<int, Time> launchers_;  // each with the last time that it had a living rank
};

}  // namespace trainyard::run
