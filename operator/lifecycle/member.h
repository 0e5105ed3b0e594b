#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/time.h"
#include "operator/api/node.h"
#include "operator/api/pod.h"
#include "worker/protocol/messages.h"

namespace trainyard::lifecycle {

inline constexpr auto kLongSilence = 2 * protocol::kLongestPoll;

// When an attempt has to stop, a pod that is silent for this long, or cannot end its processes, is deleted.
inline constexpr std::chrono::minutes kUnanswered{1};

// One node of an attempt: the pod that the status names, and its supervisor's last word.
struct Member {
  std::string name;
  std::optional<api::Pod> pod;             // none if it does not exist
  std::optional<protocol::Report> report;  // none if it has not spoken to this operator
  Time heardAt;                            // when the report came; without one, when this operator began to listen
  Time stateSince;                         // when it first reported this attempt and state
  std::optional<Time> backAt;              // when it last broke a silence in this attempt
  std::optional<api::Node> node;           // that of its pod; none if that has no node, or the node is gone

  std::optional<api::Pod> lastSeen;  // a pod that does not exist, if this operator saw it going

  // The lifecycle sets these.
  Time listeningSince;     // silence before this was the operator's own deafness
  bool abandoned = false;  // see abandonAt
  bool wedged = false;     // see wedgedAt

  // The termination message, if the trainer has left one, replaces the report.
  void readLastWill();

  bool reports(int attempt, protocol::State state) const;
  const protocol::Failure* failureIn(int attempt) const;

  // It has gone or is going, and can take part in no further attempt.
  bool lost() const;

  // The same, because its node died, restarted or was cut off.
  bool lostWithNode() const;

  // It was cut off until a moment ago, which explains a lost connection.
  bool justBack(Time now) const { return backAt > now - kUnanswered; }

  // When it is to be given up, if it is silent on a node that is down.
  std::optional<Time> abandonAt(std::chrono::seconds lostNodeLimit) const;

  // When it is to be given up, if a process of it outlives SIGKILL, as one does that waits for a dead GPU or mount.
  std::optional<Time> wedgedAt() const;

  // Its container is running, or has been.
  bool started() const;

  // A supervisor that got SIGTERM cannot tell an eviction from a failed probe or a limit of the pod's own. Until when
  // to wait for Kubernetes to say which; none if it has.
  std::optional<Time> verdictDueAt() const;

  // Empty if neither Kubernetes nor its supervisor has told it yet.
  std::string address() const;

  // It has an address, has spoken, and runs nothing.
  bool readyFor(int attempt) const;

  // It is fetching code or data, or installing them.
  bool prepares() const { return !lost() && report && report->preparing; }

  // Its ranks have succeeded, though it may still be uploading.
  bool trainedIn(int attempt) const;

  // It keeps `attempt` from succeeding.
  bool breaks(int attempt) const;

  // None of the attempt's processes is left and no verdict is due, or there is no waiting for it any longer.
  bool quietAfter(int attempt, Time now) const;

  // Since when it has not been heard, though it has a node.
  std::optional<Time> silentSince() const;

  // When its silence will be, or became, worth a mention: its container is slow to start, or cannot reach the operator.
  std::optional<Time> overdueAt() const;
};

using Members = std::vector<Member>;

}  // namespace trainyard::lifecycle
