#include <algorithm>

#include "common/text.h"
#include "operator/lifecycle/cause.h"
#include "operator/lifecycle/hang.h"
#include "operator/lifecycle/turn.h"
#include "operator/lifecycle/waiting.h"

namespace trainyard::lifecycle {
namespace {

using api::Phase;
using protocol::Action;

void keepRunning(Turn& turn) {
  protocol::Order& order = turn.next.order;
  order = {.action = Action::Run,
           .attempt = turn.attempt(),
           .hangSeconds = static_cast<int>(turn.policy().hangTimeout.count())};
  for (const Member& member : turn.members()) order.peers.push_back(member.address());
  // A new operator may have heard an address from neither the pod nor its kubelet. Those that run already go on.
  const auto unknown = [](const Member& member) { return !member.lost() && member.address().empty(); };
  if (std::ranges::any_of(turn.members(), unknown)) order = {.attempt = turn.attempt()};
  const std::string silence = explainSilence(turn.members(), turn.seen.now);
  const std::string doing = turn.status().uploading
                                ? "Trained"
                                : "Running on " + counted(turn.members().size(), "pod") + turn.afterLastFailure();
  turn.say(silence.empty() ? doing + explainActivity(turn.members()) : silence);
}

void refillBudget(Turn& turn) {
  api::Status& status = turn.status();
  const std::chrono::seconds after = turn.policy().resetRestartsAfter;
  if (status.restarts == 0 || after.count() == 0 || !turn.reached(status.since + after)) return;
  // A member that this operator has yet to hear may have failed long ago.
  const auto heard = [](const Member& member) { return member.report.has_value(); };
  if (!std::ranges::all_of(turn.members(), heard)) return;
  status.restarts = 0;
  turn.next.events.push_back({false, "RestartsReset", "No fault for " + std::to_string(after.count()) + " s"});
}

void succeed(Turn& turn) {
  std::string& artifacts = turn.status().modelArtifacts;
  const bool asPlanned =
      turn.job.spec.digest == turn.status().resolved.specDigest || !(turn.status().stopping || turn.edited());
  if (asPlanned) artifacts = api::modelArtifacts(turn.job);
  finish(turn, Phase::Succeeded, "Succeeded",
         artifacts.empty() ? "Finished" : "Finished; the model is in " + artifacts);
}

// True once nothing of the attempt is left. The order needs no write before it: whatever has been stopped shows any
// later operator that the attempt is over.
bool stopAll(Turn& turn, const std::string& why, bool graceful, bool hung) {
  bool quiet = true;
  for (const Member& member : turn.members()) {
    if (member.quietAfter(turn.attempt(), turn.seen.now)) continue;
    quiet = false;
    turn.reached(member.pod->deletionDeadline);
    turn.reached(member.verdictDueAt());
    if (!member.pod->deletionDeadline && turn.reached(member.silentSince().value_or(member.heardAt) + kUnanswered)) {
      turn.next.writes.push_back({PodWrite::Kind::Delete, member.name});
    }
  }
  if (quiet) return true;
  turn.next.order = {.action = Action::Stop, .attempt = turn.attempt(), .graceful = graceful, .hung = hung};
  const std::string silence = explainSilence(turn.members(), turn.seen.now);
  turn.say("Stopping attempt " + std::to_string(turn.attempt()) + " on all pods" + why +
           (silence.empty() ? "" : ". " + silence));
  return false;
}

}  // namespace

void start(Turn& turn) {
  api::Status& status = turn.status();
  status.phase = Phase::Running;
  if (!status.startTime) status.startTime = turn.stamp();
  if (api::Failure* last = status.failures.empty() ? nullptr : &status.failures.back();
      last != nullptr && last->faultTime && last->attempt == turn.attempt() - 1) {
    last->recovery =
        std::chrono::floor<std::chrono::milliseconds>(std::max(turn.seen.now, *last->faultTime) - *last->faultTime);
  }
  turn.next.events.push_back(
      {false, "Started",
       "Attempt " + std::to_string(turn.attempt()) + " started on " + counted(status.members.size(), "pod")});
  if (groupOf(status).kueue && !turn.members().front().pod->pinned) {
    turn.next.events.push_back(
        {true, "NotQueued", "Kueue did not take the pods; turn its pod integration on for this namespace"});
  }
  keepRunning(turn);
}

void supervise(Turn& turn) {
  const Members& members = turn.members();
  const int attempt = turn.attempt();
  if (std::ranges::all_of(members,
                          [&](const Member& one) { return one.reports(attempt, protocol::State::Succeeded); })) {
    return succeed(turn);
  }
  // To stop now would lose the model. It is stored, since a new operator has not heard the pods yet.
  bool& uploading = turn.status().uploading;
  const bool broken = std::ranges::any_of(members, [&](const Member& one) { return one.breaks(attempt); });
  bool& stopping = turn.status().stopping;
  const auto trained = [&](const Member& one) { return one.trainedIn(attempt); };
  uploading = !broken && (uploading || (!stopping && std::ranges::all_of(members, trained)));
  if (uploading) {
    stopping = stopping || turn.edited();  // the edit applies only if the upload is lost
    return keepRunning(turn);
  }

  // Ranks that wait for a dead node can save nothing.
  const bool canSave =
      std::ranges::none_of(members, [&](const Member& one) { return one.breaks(attempt) && one.lostWithNode(); });
  stopping = stopping || turn.outOfTime() || turn.policy().suspend || turn.edited();
  if (turn.outOfTime()) {
    if (stopAll(turn, ", as its time is up", canSave, false)) finishOutOfTime(turn);
  } else if (stopping) {
    if (!stopAll(turn, ", to suspend the job", canSave, false)) return;
    turn.status().attempt += 1;
    suspend(turn);
  } else if (broken) {
    // Until all have stopped the true cause may be missing, so none is named yet.
    const api::Failure cause = findCause(members, attempt, true, turn.job.spec.fatalExitCodes(), turn.seen.now);
    const bool hung = cause.reason == name(protocol::Reason::Hang);
    const bool cutOff = std::ranges::any_of(members, [&](const Member& one) { return one.justBack(turn.seen.now); });
    if (stopAll(turn, "", canSave && !cutOff && !isCharged(cause), hung)) restart(turn);
  } else if (turn.reached(hungAt(members, attempt, turn.policy().hangTimeout))) {
    stopAll(turn, ", as it hangs", false, true);
  } else {
    refillBudget(turn);
    keepRunning(turn);
  }
}

}  // namespace trainyard::lifecycle
