// Taking apart output that torchrun shares with its ranks. Pure.
#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "worker/run/exit_status.h"
#include "worker/run/log_tail.h"

namespace trainyard::run {

// Words by which torchrun's stderr shows how far it has got, cheap enough to look for in all of it.
inline constexpr std::string_view kClosingWords = " closing signal SIG";  // it is stopping the ranks
inline constexpr std::string_view kSignalledWords = " death signal";      // because it got a signal itself
inline constexpr std::string_view kReportWords = "Root Cause (first observed failure)";

struct FailedRank {
  std::optional<int> rank;
  int pid = 0;
  ExitStatus status;
  Time time;        // when it was first noticed
  Lines traceback;  // from its error file, if it wrote one
};

struct RankLine {
  std::optional<int> rank;  // known from PyTorch's "[rank3]: " or --tee's "[default1]:", which are removed
  Line line;
  bool byPyTorch = false;  // which marks a traceback only if the exception was not caught
};

RankLine attribute(Line line, int firstRank);

struct SharedOutput {
  std::vector<FailedRank> failed;  // torchrun's choice of root cause first
  std::set<int> closed;            // the pids that torchrun itself stopped
  std::vector<RankLine> lines;     // all that is not torchrun's
};

// Works on any output: without torchrun, there are only `lines`.
SharedOutput readSharedOutput(const Lines& lines, int firstRank);

}  // namespace trainyard::run
