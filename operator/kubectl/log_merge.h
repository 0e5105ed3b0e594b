#pragma once

#include "operator/kubectl/job_feed.h"
#include "operator/kubectl/pod_log.h"

namespace trainyard::kubectl {

// The logs of a job's pods, those to come included, as one in order of time.
class LogMerge {
 public:
  using Listener = std::function<void(const api::Pod& pod, const LogLine& line)>;

  // Without a node rank, those of all nodes.
  LogMerge(const Proxy& proxy, std::optional<int> nodeRank, LogStart start, Listener listener)
      : proxy_(proxy), nodeRank_(nodeRank), start_(start), listener_(std::move(listener)) {}

  // Once `last`, each log ends with what it has by then.
  void update(const JobFeed& feed, bool last, process::Waiter& waiter);

  bool done() const;

  // Why some pod's log cannot be read. Each is told once.
  std::vector<std::string> takeTroubles() { return std::exchange(troubles_, {}); }

 private:
  struct Source {
    api::Pod pod;
    PodLog log;
    std::string told;
  };

  void pass();

  const Proxy& proxy_;
  std::optional<int> nodeRank_;
  LogStart start_;
  Listener listener_;
  std::map<std::string, Source> sources_;  // by uid
  std::vector<std::string> troubles_;
  bool expecting_ = false;  // a log that cannot be asked for yet
  std::optional<Time> expectUntil_;
};

}  // namespace trainyard::kubectl
