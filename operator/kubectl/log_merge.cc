#include "operator/kubectl/log_merge.h"

#include <algorithm>
#include <queue>

namespace trainyard::kubectl {
namespace {

// A job can be quicker than its kubelets, which serve a log only once they have seen the container start.
constexpr std::chrono::seconds kKubeletLag{5};

bool hasStarted(const api::Status& status, const api::Pod& pod) {
  return (status.phase == api::Phase::Running || status.finished()) && status.startTime && !pod.node.empty() &&
         !pod.deletionDeadline;
}

}  // namespace

void LogMerge::update(const JobFeed& feed, bool last, process::Waiter& waiter) {
  expecting_ = false;
  for (const auto& [uid, pod] : feed.pods()) {
    if ((nodeRank_ && pod.nodeRank != *nodeRank_) || sources_.contains(uid)) continue;
    if (pod.runningSince || pod.ended()) {
      sources_.emplace(uid, Source{pod, PodLog(proxy_, feed.job().namespaceName, pod.name, start_)});
    } else if (last && hasStarted(feed.job().status, pod)) {
      if (!expectUntil_) expectUntil_ = process::now() + kKubeletLag;
      expecting_ = process::now() < *expectUntil_;
    }
  }
  if (expecting_) waiter.wakeAt(*expectUntil_);
  if (feed.knowsPods()) start_.tail.reset();  // a pod that starts later is read whole
  for (auto& [uid, source] : sources_) {
    const auto found = feed.pods().find(uid);
    if (last || found == feed.pods().end() || found->second.ended()) source.log.finish();
    source.log.update(waiter);
    const std::string& trouble = source.log.trouble();
    if (!trouble.empty() && trouble != std::exchange(source.told, trouble)) {
      troubles_.push_back("cannot read the log of pod " + source.pod.name + ": " + trouble);
    }
  }
  pass();
}

// It stops when a log that is behind has no line left, since its next may be the oldest of all.
void LogMerge::pass() {
  const auto later = [](const Source* a, const Source* b) {
    return std::pair(a->log.lines.front().time, a->pod.nodeRank) >
           std::pair(b->log.lines.front().time, b->pod.nodeRank);
  };
  std::priority_queue<Source*, std::vector<Source*>, decltype(later)> heads(later);
  const auto offer = [&](Source& source) {
    if (!source.log.lines.empty()) heads.push(&source);
    return !source.log.lines.empty() || !source.log.behind();
  };
  for (auto& [uid, source] : sources_) {
    if (!offer(source)) return;
  }
  while (!heads.empty()) {
    Source& oldest = *heads.top();
    heads.pop();
    listener_(oldest.pod, oldest.log.lines.front());
    oldest.log.lines.pop_front();
    if (!offer(oldest)) return;
  }
}

bool LogMerge::done() const {
  return !expecting_ && std::ranges::all_of(sources_, [](const auto& entry) {
    return entry.second.log.done() && entry.second.log.lines.empty();
  });
}

}  // namespace trainyard::kubectl
