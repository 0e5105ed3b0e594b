// The life of a job, as pure functions. The caller stores a decision's status first and acts on the rest only if that
// write succeeds; so the operator may crash at any point, and the next one decides the same.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/problem.h"
#include "operator/api/job.h"
#include "operator/lifecycle/member.h"

namespace trainyard::lifecycle {

// The API server's answer to a pod that it would not create.
struct Refusal {
  std::string message;
  bool invalid = false;  // it will never accept this pod, as opposed to a quota that may free up

  bool operator==(const Refusal&) const = default;
};

struct Observation {
  Members members;                  // those of the job's status, by node rank
  std::vector<std::string> strays;  // the job's other pods that are not yet being deleted
  std::optional<Refusal> refusal;
  Time now;
};

struct Event {
  bool warning = false;
  std::string reason;
  std::string message;
};

struct Decision {
  api::Status status;
  protocol::Order order;            // for every member; each gets its own nodeRank
  std::vector<int> create;          // the node ranks whose pods are to be made
  std::vector<std::string> remove;  // pods
  std::vector<Event> events;
  std::optional<Time> wakeAt;  // when to decide again if nothing else happens
};

// For a job in phase New: one without problems becomes Pending with `resolved`, and any other Failed.
Decision admit(const api::Job& job, const Problems& problems, const api::Resolved& resolved, Time now);

// For a job in any later phase.
Decision decide(const api::Job& job, Observation observation);

}  // namespace trainyard::lifecycle
