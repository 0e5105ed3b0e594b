#include "worker/run/torchrun_report.h"

#include <re2/re2.h>

#include <algorithm>

#include "worker/run/error_lines.h"

namespace trainyard::run {
namespace {

// Python gives death by a signal as a negative number.
ExitStatus statusOf(int code) { return code < 0 && code > -128 ? ExitStatus::ofSignal(-code) : ExitStatus{code}; }

// Reads the report that follows ChildFailedError, from `at` to the line after it.
std::vector<FailedRank> readReport(const Lines& lines, std::size_t& at, Time noticed) {
  static const RE2 kRank(R"(^  rank +: (\d+) )", RE2::Latin1);
  static const RE2 kExit(R"(^  exitcode +: (-?\d+) \(pid: (\d+)\))", RE2::Latin1);
  constexpr std::string_view kTraceback = "  traceback : ";
  std::vector<FailedRank> failed;
  int rank = 0;
  bool recorded = false;
  bool inTraceback = false;
  bool rootCause = false;
  for (; at < lines.size(); ++at) {
    const auto& [text, time] = lines[at];
    int code = 0;
    int pid = 0;
    if (!text.starts_with("  ")) {
      inTraceback = false;
      if (rootCause && text.starts_with("====")) break;
      rootCause = rootCause || text.starts_with(kReportWords);
    } else if (inTraceback) {
      failed.back().traceback.push_back({text.substr(2), noticed});
    } else if (RE2::PartialMatch(text, kExit, &code, &pid)) {
      failed.push_back({rank, pid, statusOf(code), noticed});
    } else if (text.starts_with("  error_file: ")) {
      recorded = !text.ends_with("<N/A>");
    } else if (text.starts_with(kTraceback) && recorded && !failed.empty()) {
      inTraceback = true;
      failed.back().traceback.push_back({text.substr(kTraceback.size()), noticed});
    } else {
      RE2::PartialMatch(text, kRank, &rank);
    }
  }
  if (rootCause && !failed.empty()) std::rotate(failed.begin(), failed.end() - 1, failed.end());
  return failed;
}

// Removes torchrun's own traceback, which is the last one.
void dropTraceback(std::vector<RankLine>& lines) {
  const auto header = std::find_if(lines.rbegin(), lines.rend(),
                                   [](const RankLine& line) { return !line.rank && startsTraceback(line.line.text); });
  if (header != lines.rend()) lines.erase(header.base() - 1, lines.end());
}

}  // namespace

RankLine attribute(Line line, int firstRank) {
  static const RE2 kTee(R"(\[default(\d{1,4})\]:)", RE2::Latin1);
  static const RE2 kRank(R"(\[rank(\d{1,8})\]: ?)", RE2::Latin1);
  re2::StringPiece rest(line.text);
  std::optional<int> rank;
  int number = 0;
  if (RE2::Consume(&rest, kTee, &number)) rank = firstRank + number;
  const bool byPyTorch = RE2::Consume(&rest, kRank, &number);
  if (byPyTorch) rank = number;
  line.text.erase(0, line.text.size() - rest.size());
  return {rank, std::move(line), byPyTorch};
}

SharedOutput readSharedOutput(const Lines& lines, int firstRank) {
  // Its log format since 2.3, from 2.1, and before.
  static const RE2 kLog(
      R"([WEI]\d{4} [\d:.]+ \d+ \S*torch/distributed/(elastic|run|launcher)|\] torch\.distributed\.(elastic|run))"
      R"(|^(WARNING|ERROR|INFO):torch\.distributed\.|^\*{20,}$|^Setting OMP_NUM_THREADS )",
      RE2::Latin1);
  static const RE2 kClosing(R"(Sending process (\d+) closing signal)", RE2::Latin1);
  static const RE2 kFailed(R"(failed \(exitcode: (-?\d+)\) local_rank: (\d{1,4}) \(pid: (\d+)\))", RE2::Latin1);

  SharedOutput output;
  Time noticed = kNever;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const auto& [text, time] = lines[at];
    int code = 0;
    int local = 0;
    int pid = 0;
    if (text.starts_with("torch.distributed.elastic.multiprocessing.errors.ChildFailedError")) {
      dropTraceback(output.lines);
      auto failed = readReport(lines, at, std::min(noticed, time));
      if (!failed.empty()) output.failed = std::move(failed);
      noticed = kNever;
    } else if (!RE2::PartialMatch(text, kLog)) {
      RankLine line = attribute(lines[at], firstRank);
      // A script that went on after torchrun failed, and then met another error.
      if (noticed == kNever && !output.failed.empty() && startsTraceback(text)) output = {};
      if (!line.line.text.empty()) output.lines.push_back(std::move(line));
    } else if (RE2::PartialMatch(text, kClosing, &pid)) {
      noticed = std::min(noticed, time);
      output.closed.insert(pid);
    } else if (RE2::PartialMatch(text, kFailed, &code, &local, &pid)) {
      noticed = std::min(noticed, time);
      output.failed = {{firstRank + local, pid, statusOf(code), noticed}};
    }
  }
  return output;
}

}  // namespace trainyard::run
