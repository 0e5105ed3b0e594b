#include "operator/lifecycle/lifecycle.h"

#include <algorithm>

#include "common/text.h"
#include "operator/api/names.h"
#include "operator/lifecycle/cause.h"
#include "operator/lifecycle/conditions.h"
#include "operator/lifecycle/progress.h"
#include "operator/lifecycle/waiting.h"

namespace trainyard::lifecycle {
namespace {

using namespace std::chrono_literals;
using api::Phase;
using protocol::Action;

constexpr std::size_t kFailuresKept = 8;
constexpr std::size_t kMaxMessageBytes = 1024;
constexpr auto kQuickRepeat = 5min;
constexpr const char* kInvalidSpec = "InvalidSpec";

// The first restart is at once. Each further failure within kQuickRepeat doubles the pause: 2 s, 4 s, ... 32 s.
Time pausedUntil(const api::Status& status) {
  if (status.failures.empty()) return {};
  const Time last = status.failures.back().time;
  const auto repeats =
      std::ranges::count_if(status.failures,
                            [&](const api::Failure& failure) { return failure.time > last - kQuickRepeat; }) -
      1;
  return repeats == 0 ? Time() : last + 1s * (1 << std::min<std::ptrdiff_t>(repeats, 5));
}

class Decider {
 public:
  Decider(const api::Job& job, Observation observation)
      : job_(job), seen_(std::move(observation)), stamp_(std::chrono::floor<std::chrono::seconds>(seen_.now)) {
    for (Member& member : seen_.members) member.readLastWill();
    next_.status = job.status;
    next_.status.observedGeneration = job.generation;
    next_.remove = seen_.strays;
  }

  Decision admit(const Problems& problems, const api::Resolved& resolved) && {
    if (!problems.empty()) {
      std::vector<std::string> texts;
      for (const auto& problem : problems) texts.push_back(problem.text());
      finish(Phase::Failed, kInvalidSpec, join(texts, "; "));
      return conclude();
    }
    status().phase = Phase::Pending;
    status().attempt = 1;
    status().resolved = resolved;
    for (int rank = 0; rank < job_.spec.nodes; ++rank) {
      status().members.push_back(api::podName(job_.name, job_.uid, rank));
      seen_.members.push_back({.name = status().members.back()});
    }
    next_.events.push_back(
        {false, "Accepted", "Creating " + counted(members().size(), "pod") + " with image " + resolved.image});
    gather();
    return conclude();
  }

  Decision decide() && {
    if (status().finished()) {
      dismiss();
      return std::move(next_);
    }
    if (status().phase == Phase::Running) {
      supervise();
    } else {
      gather();
    }
    return conclude();
  }

 private:
  api::Status& status() { return next_.status; }
  const Members& members() const { return seen_.members; }
  int attempt() const { return next_.status.attempt; }

  void say(const std::string& message) { status().message = printable(shorten(message, kMaxMessageBytes)); }

  void wakeAt(const std::optional<Time>& time) {
    if (time > seen_.now) next_.wakeAt = std::min(*time, next_.wakeAt.value_or(Time::max()));
  }

  // The attempt has not started: make its pods and wait until all are ready.
  void gather() {
    next_.order = {.action = Action::Wait, .attempt = attempt()};
    if (std::ranges::any_of(members(), [](const Member& member) { return member.pod && member.lost(); })) {
      return endAttempt();
    }
    if (seen_.refusal && seen_.refusal->invalid && !status().startTime) {
      return finish(Phase::Failed, kInvalidSpec, "The API server refuses the job's pods: " + seen_.refusal->message);
    }
    if (const Time resume = pausedUntil(status()); seen_.now < resume) return wakeAt(resume);
    if (std::ranges::all_of(members(), [&](const Member& member) { return member.readyFor(attempt()); }))
      return start();

    for (std::size_t rank = 0; rank < members().size(); ++rank) {
      if (!members()[rank].pod) next_.create.push_back(static_cast<int>(rank));
    }
    Wait wait = explainWait(members(), attempt(), seen_.now);
    if (seen_.refusal && !next_.create.empty()) wait = {"Cannot create a pod: " + seen_.refusal->message, true};
    say(wait.message + afterLastFailure());
    if (wait.needsAttention && status().message != job_.status.message) {
      next_.events.push_back({true, "Waiting", status().message});
    }
  }

  void start() {
    status().phase = Phase::Running;
    if (!status().startTime) status().startTime = stamp_;
    next_.events.push_back(
        {false, "Started", "Attempt " + std::to_string(attempt()) + " started on " + counted(members().size(), "pod")});
    keepRunning();
  }

  void keepRunning() {
    next_.order = {.action = Action::Run, .attempt = attempt()};
    for (const Member& member : members()) next_.order.peers.push_back(member.pod ? member.pod->ip : "");
    const std::string silence = explainSilence(members(), seen_.now);
    say(silence.empty() ? "Running on " + counted(members().size(), "pod") + afterLastFailure() : silence);
  }

  std::string afterLastFailure() {
    if (status().failures.empty()) return "";
    return "; attempt " + std::to_string(attempt()) + ", after " + describe(status().failures.back());
  }

  // The attempt has been ordered to run.
  void supervise() {
    if (std::ranges::all_of(
            members(), [&](const Member& member) { return member.reports(attempt(), protocol::State::Succeeded); })) {
      if (job_.spec.output) {
        status().modelArtifacts = "pvc://" + job_.spec.output->claimName + "/" + api::outputFolder(job_) + "/model";
      }
      return finish(Phase::Succeeded, "Succeeded",
                    job_.spec.output ? "Finished; the model is in " + status().modelArtifacts : "Finished");
    }
    if (std::ranges::none_of(members(), [&](const Member& member) { return member.breaks(attempt()); }))
      return keepRunning();

    const auto busy =
        std::ranges::find_if(members(), [&](const Member& member) { return !member.quietAfter(attempt(), seen_.now); });
    if (busy == members().end()) return endAttempt();

    // This order needs no write before it: a broken attempt stays broken, as any later operator will see.
    const api::Failure cause = findCause(members(), attempt(), true, job_.spec.fatalExitCode());
    next_.order = {.action = Action::Stop, .attempt = attempt(), .graceful = !isCharged(cause)};
    const std::string silence = explainSilence(members(), seen_.now);
    // Until all have stopped the true cause may be missing, so none is named yet.
    say("Stopping attempt " + std::to_string(attempt()) + (silence.empty() ? " on all pods" : ". " + silence));
    for (const Member& member : members()) {
      wakeAt(member.pod ? member.pod->deletionDeadline : std::nullopt);
      wakeAt(member.verdictDueAt());
    }
  }

  // One change of status holds the cause, its charge, and the next attempt's number and members.
  void endAttempt() {
    const bool started = status().phase == Phase::Running;
    api::Failure cause = findCause(members(), attempt(), started, job_.spec.fatalExitCode());
    cause.time = stamp_;
    auto& failures = status().failures;
    failures.push_back(cause);
    if (failures.size() > kFailuresKept) failures.erase(failures.begin());

    if (isFatal(cause, job_.spec.fatalExitCode())) return finish(Phase::Failed, cause.reason, describe(cause));
    const bool charged = isCharged(cause);
    if (charged && status().restarts >= job_.spec.maxRestarts) {
      const std::string spent = status().restarts == 0 ? "" : "After " + counted(status().restarts, "restart") + ", ";
      return finish(Phase::Failed, cause.reason, spent + describe(cause));
    }
    status().phase = Phase::Restarting;
    status().attempt += 1;
    status().restarts += charged ? 1 : 0;
    for (std::size_t rank = 0; rank < members().size(); ++rank) {
      const Member& member = members()[rank];
      // Pods that are still starting may be about to fail the same way, and each would cost a restart of its own.
      const bool suspect = charged && !started && !member.started();
      if ((member.lost() || suspect) && (started || member.pod)) {
        status().members[rank] = api::podName(job_.name, job_.uid, static_cast<int>(rank), member.name);
      }
    }
    const std::string charge =
        charged ? std::to_string(status().restarts) + " of " + std::to_string(job_.spec.maxRestarts) : "free of charge";
    say("Restarting (" + charge + "): " + describe(cause));
    next_.events.push_back({true, "Restarting", status().message});
    next_.order = {.action = Action::Wait, .attempt = attempt()};
  }

  void finish(Phase phase, const std::string& reason, const std::string& message) {
    status().phase = phase;
    status().completionTime = stamp_;
    say(message);
    finalReason_ = reason;
    next_.events.push_back(
        {phase == Phase::Failed, reason == kInvalidSpec ? reason : std::string(name(phase)), status().message});
    dismiss();
  }

  // Pods that ran exit and keep their logs. Those that never did have none, and could wait for a node for ever.
  void dismiss() {
    next_.order = {.action = Action::Exit, .attempt = attempt(), .succeeded = status().phase == Phase::Succeeded};
    if (next_.order.succeeded) return;  // all ran, even if the kubelet has yet to say so
    for (const Member& member : members()) {
      if (!member.lost() && !member.started()) next_.remove.push_back(member.name);
    }
  }

  Decision conclude() {
    updateProgress(status(), members());
    updateConditions(status(), status().finished() ? finalReason_ : std::string(name(status().phase)), stamp_);
    if (!status().finished()) {
      for (const Member& member : members()) wakeAt(member.overdueAt());
    }
    return std::move(next_);
  }

  const api::Job& job_;
  Observation seen_;
  Time stamp_;  // now, as a status can store it
  Decision next_;
  std::string finalReason_;
};

}  // namespace

Decision admit(const api::Job& job, const Problems& problems, const api::Resolved& resolved, Time now) {
  return Decider(job, {.now = now}).admit(problems, resolved);
}

Decision decide(const api::Job& job, Observation observation) { return Decider(job, std::move(observation)).decide(); }

}  // namespace trainyard::lifecycle
