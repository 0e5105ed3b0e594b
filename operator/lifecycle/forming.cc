#include "common/text.h"
#include "operator/api/names.h"
#include "operator/lifecycle/cause.h"
#include "operator/lifecycle/queueing.h"
#include "operator/lifecycle/turn.h"
#include "operator/lifecycle/waiting.h"

namespace trainyard::lifecycle {
namespace {

using api::Phase;

constexpr const char* kSuspended = "Suspended; set runPolicy.suspend to false to run it";

std::string listed(const Problems& problems) {
  std::vector<std::string> texts;
  for (const auto& problem : problems) texts.push_back(problem.text());
  return join(texts, "; ");
}

void nameMembers(Turn& turn) {
  const api::Job& job = turn.job;
  api::Status& status = turn.status();
  const std::string replaced = status.group;
  status.group = api::groupName(job.name, job.uid, replaced);
  for (int rank = 0; rank < job.spec.nodes; ++rank) {
    status.members.push_back(api::podName(job.name, job.uid, rank, replaced));
    turn.next.create.push_back(rank);
  }
}

}  // namespace

void form(Turn& turn) {
  api::Status& status = turn.status();
  const Phase before = status.phase;
  Plan& plan = turn.seen.plan;
  dissolve(groupOf(status), turn.next);
  status.attempt = std::max(status.attempt, 1);
  if (turn.policy().suspend) {
    if (before != Phase::Suspended) suspend(turn);
    return turn.say(plan.problems.empty() ? kSuspended
                                          : "Suspended, and would fail if resumed: " + listed(plan.problems));
  }
  if (turn.outOfTime()) return finishOutOfTime(turn);

  const bool sameSpec = before == Phase::Pending && turn.job.spec.digest == status.resolved.specDigest;
  if (sameSpec) {
    if (!turn.reached(tryAgainAt(status))) return;
    // The spec was accepted, so a problem comes from an upgrade, such as one that drops the image from the catalog.
    if (!plan.problems.empty()) plan.resolved = status.resolved;
    plan.resolved.image = status.resolved.image;
    plan.resolved.processesPerNode = status.resolved.processesPerNode;
  } else if (!plan.problems.empty()) {
    return finish(turn, Phase::Failed, kInvalidSpec, listed(plan.problems));
  }

  status.phase = Phase::Pending;
  status.resolved = plan.resolved;
  nameMembers(turn);
  turn.next.order = {.attempt = status.attempt};
  if (sameSpec) return;  // the reason for the release stands until there is news
  // What the next turn would say, which then has nothing to write.
  turn.say(explainWait(Members(status.members.size()), status.attempt, turn.seen.now, turn.seen.now).message);
  turn.next.events.push_back(
      {false, before == Phase::New ? "Accepted" : "Resumed",
       api::statusLine("Creating " + counted(status.members.size(), "pod") + " with image " + status.resolved.image)});
  if (!plan.warnings.empty()) turn.next.events.push_back({true, "Doubtful", listed(plan.warnings)});
}

void release(Turn& turn) {
  turn.status().phase = Phase::Pending;
  turn.status().members.clear();
  turn.next.create.clear();
  turn.next.order = {.attempt = turn.attempt()};
}

void suspend(Turn& turn) {
  release(turn);
  turn.status().phase = Phase::Suspended;
  // The time until it is resumed is no part of a recovery.
  auto& failures = turn.status().failures;
  if (!failures.empty() && !failures.back().recovery) failures.back().faultTime.reset();
  turn.announce(false, "Suspended", turn.policy().suspend ? kSuspended : "Stopped, to start again as the spec now is");
}

}  // namespace trainyard::lifecycle
