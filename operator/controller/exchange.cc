#include "operator/controller/exchange.h"

#include <utility>

namespace trainyard::controller {

using namespace std::chrono_literals;

static bool isSilence(Time::duration gap) { return gap >= 2 * protocol::kLongestPoll; }

static Exchange::News compare(const Exchange::Heard& old, const Exchange::Heard& fresh) {
  const protocol::Report& a = old.report;
  const protocol::Report& b = fresh.report;
  const auto reason = [](const protocol::Report& report) {
    return report.failure ? std::optional(report.failure->reason) : std::nullopt;
  };
  if (old.podUid != fresh.podUid || a.attempt != b.attempt || a.state != b.state || reason(a) != reason(b) ||
      a.stall.has_value() != b.stall.has_value() || a.preparing != b.preparing || a.trained != b.trained) {
    return Exchange::News::State;
  }
  // How long a pod has been stopping matters, and shows only in that it says so again.
  const bool stillStopping = b.state == protocol::State::Stopping;
  return stillStopping || isSilence(fresh.at - old.at) || a.progress != b.progress || a.metrics != b.metrics ||
                 a.activity != b.activity
             ? Exchange::News::Progress
             : Exchange::News::None;
}

protocol::Order Exchange::Board::orderFor(const std::string& pod, const protocol::Report& report) const {
  const auto rank = ranks.find(pod);
  if (!order || rank == ranks.end()) return {};
  protocol::Order own = *order;
  own.nodeRank = rank->second;
  // Only a start needs them, and they can be thousands.
  if (own.action == protocol::Action::Run && report.attempt < own.attempt) own.peers = peers;
  return own;
}

bool Exchange::Board::hasNewOrder(const std::string& pod, const protocol::Report& report) const {
  return order && ranks.contains(pod) && (order->action != report.heldAction || order->attempt != report.heldAttempt);
}

void Exchange::Board::answerWaiting(bool all) {
  for (auto& [pod, seat] : seats) {
    if (seat.waiting && (all || hasNewOrder(pod, seat.heard.report)))
      std::exchange(seat.waiting, nullptr)(orderFor(pod, seat.heard.report), 0ms);
  }
}

Exchange::Board& Exchange::boardOf(const JobId& job) {
  Board& board = boards_[job.key];
  if (board.uid != job.uid) board = {.uid = job.uid};
  return board;
}

Exchange::News Exchange::receive(const JobId& job, const std::string& pod, Heard heard, const Answer& answer) {
  const std::lock_guard lock(mutex_);
  Board& board = boardOf(job);
  const protocol::Order order = board.orderFor(pod, heard.report);
  Seat& seat = board.seats[pod];
  if (seat.heard.podUid == heard.podUid && seat.heard.report.sequence > heard.report.sequence) {
    answer(order, 0ms);
    return News::None;
  }
  // Its last report may still wait, on a connection that it has given up.
  if (seat.waiting) std::exchange(seat.waiting, nullptr)(order, 0ms);
  const News news = compare(seat.heard, heard);
  const Heard& old = seat.heard;
  heard.stateSince = heard.at;
  if (old.podUid == heard.podUid) {
    if (old.report.attempt == heard.report.attempt) heard.backAt = old.backAt;
    if (isSilence(heard.at - std::max(old.at, listeningSince_))) heard.backAt = heard.at;
    if (old.report.attempt == heard.report.attempt && old.report.state == heard.report.state)
      heard.stateSince = old.stateSince;
  }
  seat.heard = std::move(heard);
  if (board.hasNewOrder(pod, seat.heard.report)) {
    answer(order, 0ms);
  } else {
    answer(order, protocol::kLongestPoll);
    seat.waiting = answer;
  }
  return news;
}

std::map<std::string, Exchange::Heard> Exchange::reports(const JobId& job) const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, Heard> reports;
  if (const auto board = boards_.find(job.key); board != boards_.end() && board->second.uid == job.uid) {
    for (const auto& [pod, seat] : board->second.seats) reports[pod] = seat.heard;
  }
  return reports;
}

void Exchange::publish(const JobId& job, const protocol::Order& order, const std::vector<std::string>& members) {
  const std::lock_guard lock(mutex_);
  Board& board = boardOf(job);
  const bool newTimeout = board.order && board.order->hangSeconds != order.hangSeconds;
  board.order = order;
  board.peers = std::exchange(board.order->peers, {});
  board.ranks.clear();
  for (std::size_t rank = 0; rank < members.size(); ++rank) board.ranks[members[rank]] = static_cast<int>(rank);
  std::erase_if(board.seats, [&](const auto& entry) { return !board.ranks.contains(entry.first); });
  board.answerWaiting(newTimeout);
}

void Exchange::dismiss(const std::string& jobKey) {
  const std::lock_guard lock(mutex_);
  const auto found = boards_.find(jobKey);
  if (found == boards_.end()) return;
  auto& order = found->second.order;
  if (!order || order->action != protocol::Action::Run) return;
  order = {.action = protocol::Action::Stop, .attempt = order->attempt, .graceful = true};
  found->second.answerWaiting(false);
}

Time Exchange::listeningSince() const {
  const std::lock_guard lock(mutex_);
  return listeningSince_;
}

void Exchange::listenFrom(Time time) {
  const std::lock_guard lock(mutex_);
  listeningSince_ = time;
}

void Exchange::forget(const std::string& jobKey) {
  const std::lock_guard lock(mutex_);
  boards_.erase(jobKey);
}

}  // namespace trainyard::controller
