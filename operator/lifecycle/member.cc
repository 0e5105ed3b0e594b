#include "operator/lifecycle/member.h"

#include <algorithm>
#include <stdexcept>

namespace trainyard::lifecycle {
namespace {

using protocol::State;

constexpr std::chrono::seconds kWaitForVerdict(10);

bool toldToGo(const Member& member) {
  return member.report && member.report->failure && member.report->failure->reason == protocol::Reason::Disrupted;
}

}  // namespace

void Member::readLastWill() {
  if (!pod || !pod->exit || !pod->exit->message.starts_with('{')) return;
  try {
    auto will = protocol::decodeReport(pod->exit->message);
    pod->exit->message.clear();
    if (report && report->attempt > will.attempt) return;
    // It may have been cut down to fit.
    if (report) will.metrics.merge(report->metrics);
    report = std::move(will);
  } catch (const std::invalid_argument&) {
    return;  // someone else's message, which is shown as it is
  }
}

bool Member::reports(int attempt, State state) const {
  return report && report->attempt == attempt && report->state == state;
}

const protocol::Failure* Member::failureIn(int attempt) const {
  return report && (report->attempt == attempt || report->preparing) && report->failure ? &*report->failure : nullptr;
}

bool Member::lost() const {
  return !pod || pod->deletionDeadline || pod->ended() || toldToGo(*this) || abandoned || wedged;
}

bool Member::lostWithNode() const { return abandoned || (pod && pod->exit && pod->exit->reason.ends_with("Unknown")); }

std::optional<Time> Member::abandonAt(std::chrono::seconds lostNodeLimit) const {
  const auto since = silentSince();
  if (!since || pod->terminal || (node && !node->downSince)) return std::nullopt;
  return std::max(*since + kLongSilence, node ? *node->downSince + lostNodeLimit : Time());
}

std::optional<Time> Member::wedgedAt() const {
  if (!pod || pod->ended() || !report || report->state != State::Stopping) return std::nullopt;
  const bool mayBeSaving = !report->failure || toldToGo(*this);
  const Time due = stateSince + kUnanswered + (mayBeSaving ? pod->grace : std::chrono::seconds(0));
  return heardAt + protocol::kLongestPoll * 2 > due ? std::optional(due) : std::nullopt;  // else it is merely silent
}

bool Member::started() const { return report || (pod && pod->runningSince); }

std::optional<Time> Member::verdictDueAt() const {
  const bool explained = !pod || pod->terminal || pod->deletionDeadline || !pod->disruption.empty();
  return toldToGo(*this) && !explained ? std::optional(heardAt + kWaitForVerdict) : std::nullopt;
}

std::string Member::address() const {
  if (!pod) return "";
  return pod->ip.empty() && report ? report->address : pod->ip;
}

bool Member::readyFor(int attempt) const {
  return !lost() && !address().empty() && report && !report->preparing && report->attempt < attempt &&
         report->state != State::Running && report->state != State::Stopping;
}

bool Member::trainedIn(int attempt) const {
  return reports(attempt, State::Succeeded) || (reports(attempt, State::Running) && report->trained);
}

bool Member::breaks(int attempt) const {
  if (reports(attempt, State::Succeeded)) return false;
  return lost() || reports(attempt, State::Stopping) || reports(attempt, State::Stopped);
}

bool Member::quietAfter(int attempt, Time now) const {
  if (abandoned || wedged) return true;
  if (verdictDueAt() > now) return false;
  if (!pod || pod->ended() || (pod->deletionDeadline && now >= *pod->deletionDeadline)) return true;
  return reports(attempt, State::Stopped) || reports(attempt, State::Succeeded);
}

std::optional<Time> Member::silentSince() const {
  if (!pod) return std::nullopt;
  const auto since = pod->runningSince ? pod->runningSince : pod->scheduledAt;
  return since ? std::optional(std::max({heardAt, listeningSince, *since})) : std::nullopt;
}

std::optional<Time> Member::overdueAt() const {
  const auto since = silentSince();
  return since && !lost() ? std::optional(*since + kLongSilence) : std::nullopt;
}

}  // namespace trainyard::lifecycle
