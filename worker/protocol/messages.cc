#include "worker/protocol/messages.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "common/json_fields.h"

namespace trainyard::protocol {
namespace {

using nlohmann::json;
using namespace std::string_view_literals;

// In the order of their enums.
constexpr std::array kActions{"Wait"sv, "Run"sv, "Stop"sv, "Exit"sv};
constexpr std::array kStates{"Waiting"sv, "Running"sv, "Stopping"sv, "Stopped"sv, "Succeeded"sv};
constexpr std::array kReasons{"Disrupted"sv, "OutOfMemory"sv, "ProgramError"sv, "Hang"sv, "ConnectionError"sv};

template <typename Enum, typename Names>
std::optional<Enum> named(const Names& names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

template <typename Read>
auto decode(std::string_view text, const Read& read) {
  try {
    const json object = json::parse(text);
    if (!object.is_object()) throw std::invalid_argument("malformed message: not a JSON object");
    return read(object);
  } catch (const json::exception& error) {
    throw std::invalid_argument(std::string("malformed message: ") + error.what());
  }
}

json toJson(const Failure& failure) {
  json object{{"reason", name(failure.reason)}, {"ageMilliseconds", failure.age.count()}};
  writeMember(object, "rank", failure.rank);
  writeMember(object, "exitCode", failure.exitCode);
  writeMember(object, "message", failure.message);
  writeMember(object, "logTail", failure.logTail);
  if (failure.fatal) object["fatal"] = true;
  return object;
}

Failure readFailure(const json& object) {
  Failure failure;
  failure.reason = named<Reason>(kReasons, textAt(object, "reason")).value_or(Reason::ProgramError);
  readMember(object, "rank", failure.rank);
  readMember(object, "exitCode", failure.exitCode);
  readMember(object, "message", failure.message);
  readMember(object, "logTail", failure.logTail);
  readMember(object, "fatal", failure.fatal);
  failure.age = std::chrono::milliseconds(object.value("ageMilliseconds", std::int64_t{0}));
  return failure;
}

}  // namespace

std::string_view name(Reason reason) { return kReasons.at(static_cast<std::size_t>(reason)); }

std::string encode(const Order& order) {
  json object{{"action", kActions.at(static_cast<std::size_t>(order.action))},
              {"attempt", order.attempt},
              {"nodeRank", order.nodeRank},
              {"graceful", order.graceful},
              {"succeeded", order.succeeded},
              {"hangSeconds", order.hangSeconds},
              {"hung", order.hung}};
  writeMember(object, "peers", order.peers);
  writeMember(object, "secret", order.secret);
  return dumpLossy(object);
}

std::string encode(const Report& report) {
  json object{{"sequence", report.sequence},
              {"attempt", report.attempt},
              {"state", kStates.at(static_cast<std::size_t>(report.state))},
              {"heldAction", kActions.at(static_cast<std::size_t>(report.heldAction))},
              {"heldAttempt", report.heldAttempt}};
  if (report.failure) object["failure"] = toJson(*report.failure);
  if (report.stall) object["stall"] = toJson(*report.stall);
  writeMember(object, "epoch", report.progress.epoch);
  writeMember(object, "step", report.progress.step);
  writeMember(object, "totalSteps", report.progress.totalSteps);
  writeMember(object, "etaSeconds", report.progress.etaSeconds);
  writeMember(object, "metrics", report.metrics);
  if (report.preparing) object["preparing"] = true;
  if (report.trained) object["trained"] = true;
  writeMember(object, "activity", report.activity);
  writeMember(object, "address", report.address);
  return dumpLossy(object);
}

Order decodeOrder(std::string_view text) {
  return decode(text, [](const json& object) {
    Order order;
    order.action = named<Action>(kActions, textAt(object, "action")).value_or(Action::Wait);
    readMember(object, "attempt", order.attempt);
    readMember(object, "nodeRank", order.nodeRank);
    readMember(object, "peers", order.peers);
    readMember(object, "secret", order.secret);
    readMember(object, "graceful", order.graceful);
    readMember(object, "succeeded", order.succeeded);
    readMember(object, "hangSeconds", order.hangSeconds);
    readMember(object, "hung", order.hung);
    return order;
  });
}

Report decodeReport(std::string_view text) {
  return decode(text, [](const json& object) {
    Report report;
    const auto state = named<State>(kStates, textAt(object, "state"));
    if (!state) throw std::invalid_argument("malformed message: no known state");
    report.state = *state;
    readMember(object, "sequence", report.sequence);
    readMember(object, "attempt", report.attempt);
    if (const json& failure = member(object, "failure"); !failure.is_null()) report.failure = readFailure(failure);
    if (const json& stall = member(object, "stall"); !stall.is_null()) report.stall = readFailure(stall);
    readMember(object, "epoch", report.progress.epoch);
    readMember(object, "step", report.progress.step);
    readMember(object, "totalSteps", report.progress.totalSteps);
    readMember(object, "etaSeconds", report.progress.etaSeconds);
    readMember(object, "metrics", report.metrics);
    readMember(object, "preparing", report.preparing);
    readMember(object, "trained", report.trained);
    readMember(object, "activity", report.activity);
    readMember(object, "address", report.address);
    report.heldAction = named<Action>(kActions, textAt(object, "heldAction")).value_or(Action::Wait);
    readMember(object, "heldAttempt", report.heldAttempt);
    return report;
  });
}

}  // namespace trainyard::protocol
