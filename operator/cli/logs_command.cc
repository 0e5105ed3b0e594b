#include "common/text.h"
#include "operator/api/names.h"
#include "operator/cli/job_commands.h"
#include "operator/cli/terminal.h"
#include "operator/kubectl/log_merge.h"
#include "operator/view/log_lines.h"
#include "operator/view/screen.h"
#include "operator/view/why.h"

namespace trainyard::cli {
namespace {

int ranksPerNode(const api::Job& job) {
  return std::max(job.status.resolved.processesPerNode, job.spec.processesPerNode.value_or(1));
}

void checkRange(const char* flag, std::optional<int> value, int first, int last, const std::string& has) {
  if (!value || (*value >= first && *value <= last)) return;
  throw std::runtime_error(std::string(flag) + " is " + std::to_string(*value) + ", but the job has " + has +
                           (last < first ? "" : ", numbered from " + std::to_string(first)));
}

std::optional<int> nodeWanted(const LogsOptions& options, const api::Job& job, std::ostream& errors) {
  const int each = ranksPerNode(job);
  const int ranks = job.spec.nodes * each;
  checkRange("--node", options.node, 0, job.spec.nodes - 1, counted(job.spec.nodes, "node"));
  checkRange("--rank", options.rank, 0, ranks - 1, counted(ranks, "rank"));
  if (!options.follow || job.status.finished()) {
    checkRange("--attempt", options.attempt, 1, job.status.attempt, "had " + counted(job.status.attempt, "attempt"));
  }
  if (!options.rank) return options.node;
  if (each > 1) errors << "note: " << each << " ranks share this log; lines without a [rankN] mark may be another's\n";
  return *options.rank / each;
}

// Picks the wanted lines, and notices which cannot be had.
class Selection {
 public:
  Selection(const LogsOptions& options, std::optional<int> node, const api::Job& job)
      : options_(options), node_(node), job_(job) {}

  bool takes(const api::Pod& pod, const kubectl::LogLine& line) {
    Seen& seen = seen_[pod.name];
    if (const auto started = view::attemptStartedBy(line.text)) seen.attempt = started;
    seen.cut = seen.cut || (!seen.attempt && view::isOfStartedAttempt(line.text));
    const int attempt = seen.attempt ? *seen.attempt : view::attemptAt(job_.status, line.time);
    const auto rank = options_.rank ? view::rankMarkedOn(line.text, pod.nodeRank, ranksPerNode(job_)) : std::nullopt;
    if (attempt != options_.attempt.value_or(attempt) || (rank && rank != options_.rank)) return false;
    seen.attempts.insert(attempt);
    return true;
  }

  void tellOfGaps(std::ostream& errors) const {
    if (options_.tail >= 0 || options_.since.count() > 0) return;
    for (const auto& [pod, seen] : seen_) {
      if (seen.cut || (!seen.attempt && job_.status.phase == api::Phase::Running)) {
        errors << "note: the kubelet has rotated the log of pod " << pod << ", and serves only its newest part\n";
      }
    }
    if (std::ranges::all_of(seen_, [](const auto& entry) { return entry.second.attempts.empty(); })) {
      const bool hasRun = job_.status.startTime || !job_.status.failures.empty();
      errors << (hasRun ? "No such line is left. " : "No log yet. ") << view::messageOf(job_, process::now()) << "\n";
    }
    tellOfLostEnds(errors);
  }

 private:
  struct Seen {
    std::optional<int> attempt;  // the latest that it has announced
    bool cut = false;
    std::set<int> attempts;  // of the lines that were taken
  };

  // The status has the last lines of a pod that was to blame for a fault.
  void tellOfLostEnds(std::ostream& errors) const {
    std::map<std::string, const api::Failure*> lost;
    for (const api::Failure& failure : job_.status.failures) {
      const bool wanted = failure.attempt == options_.attempt.value_or(failure.attempt) &&
                          (!node_ || failure.pod.starts_with(api::hostName(job_.name, *node_) + "-"));
      const bool shown = seen_.contains(failure.pod) && seen_.at(failure.pod).attempts.contains(failure.attempt);
      if (wanted && !shown && !failure.logTail.empty()) lost[failure.pod] = &failure;
    }
    for (const auto& [pod, failure] : lost) {
      errors << "note: the log of attempt " << failure->attempt << " on pod " << pod << " has gone\n";
      printLines(view::lastWords(*failure, {}), errors);
    }
  }

  const LogsOptions& options_;
  std::optional<int> node_;
  const api::Job& job_;
  std::map<std::string, Seen> seen_;  // by pod
};

}  // namespace

int showLogs(const LogsOptions& options, const Kubectl& kubectl, std::ostream& out, std::ostream& errors) {
  const nlohmann::json object = kubectl.getJob(options.job);
  const auto node = nodeWanted(options, api::parseJob(object), errors);
  process::allowManyDescriptors();
  process::Waiter waiter;
  const kubectl::Proxy proxy(kubectl, waiter);
  kubectl::JobFeed feed(proxy, object);
  const api::Job& job = feed.job();
  const view::Style style = styleOf(STDOUT_FILENO);

  waiter.release();  // nothing is left to clean up, and a write to a pager may block for good
  kubectl::LogStart start;
  if (options.tail >= 0) start.tail = options.tail;
  if (options.since.count() > 0) start.since = process::now() - options.since;
  Selection selection(options, node, job);
  kubectl::LogMerge logs(proxy, node, start, [&](const api::Pod& pod, const kubectl::LogLine& line) {
    if (selection.takes(pod, line))
      out << view::tagOf(job.name, pod.nodeRank, job.spec.nodes, style) << logLine(line.text) << "\n";
  });

  bool whole = true;
  for (;; waiter.wait()) {
    feed.update(waiter);
    if (!options.follow && !feed.trouble().empty()) throw std::runtime_error(feed.trouble());
    const bool passed = options.attempt && job.status.attempt > *options.attempt;
    const bool last = !options.follow || passed || job.status.finished() || feed.deleted();
    logs.update(feed, last, waiter);
    if (!out.flush()) return 1;
    for (const std::string& trouble : logs.takeTroubles()) {
      errors << "warning: " << trouble << "\n";
      whole = whole && !last;
    }
    if (last && feed.knowsPods() && logs.done()) break;
  }
  if (!whole) return 1;
  selection.tellOfGaps(errors);
  return 0;
}

}  // namespace trainyard::cli
