#include "worker/run/channel.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/text.h"
#include "worker/run/report_text.h"

namespace trainyard::run {
namespace {

using namespace std::chrono_literals;
using protocol::Order;
using protocol::Report;

constexpr auto kComplaintInterval = 30s;
constexpr auto kFlushLimit = 1s;
constexpr auto kFlushAnswerLimit = 100ms;  // the operator may well hold the last report like any other
constexpr std::size_t kMaxUnanswered = 2;
constexpr int kStandby = 503;

std::string podAddress() {
  const char* address = std::getenv(protocol::kAddressVariable);
  return address == nullptr ? "" : address;
}

Descriptor newFlag() { return Descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)); }

}  // namespace

Channel::Channel(const std::string& directory, Report first, Console& console)
    : console_(console),
      address_(podAddress()),
      arrived_(newFlag()),
      changed_(newFlag()),
      closed_(newFlag()),
      connection_(directory, closed_.get()),
      report_(std::move(first)),
      thread_(&Channel::serve, this) {}

Channel::~Channel() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  for (const Descriptor* flag : {&changed_, &closed_}) ::eventfd_write(flag->get(), 1);
  thread_.join();
}

void Channel::publish(const Report& report, Time failedAt, Time silentSince) {
  const auto state = [](const Report& of) {
    return std::tie(of.attempt, of.state, of.failure, of.stall, of.preparing, of.trained);
  };
  const std::lock_guard lock(mutex_);
  const Time due = schedule_.due();
  if (state(report) != state(report_)) {
    schedule_.stateChanged();
  } else if (report != report_) {
    schedule_.metricsChanged();
  }
  report_ = report;
  failedAt_ = failedAt;
  silentSince_ = silentSince;
  if (schedule_.due() != due) ::eventfd_write(changed_.get(), 1);
}

std::vector<Order> Channel::takeOrders() {
  const std::lock_guard lock(mutex_);
  eventfd_t count = 0;
  if (!orders_.empty()) ::eventfd_read(arrived_.get(), &count);
  return std::exchange(orders_, {});
}

Report Channel::flush() {
  std::unique_lock lock(mutex_);
  const std::uint64_t wanted = lastSequence_ + 1;
  schedule_.stateChanged();
  ::eventfd_write(changed_.get(), 1);
  advanced_.wait_for(lock, kFlushLimit, [&] { return lastWritten_ >= wanted; });
  advanced_.wait_for(lock, kFlushAnswerLimit, [&] { return lastFinished_ >= wanted; });
  return current(Clock::now());
}

void Channel::serve() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    eventfd_t count = 0;
    ::eventfd_read(changed_.get(), &count);
    const Time due = unanswered_.size() < kMaxUnanswered ? schedule_.due() : kNever;
    try {
      due <= Clock::now() ? send(lock) : receive(lock, due);
    } catch (const std::exception& error) {
      if (!lock) lock.lock();
      // A kept connection may simply have been closed while idle. Only a new one tells.
      if (reused_ && !connection_.isOpen()) {
        unanswered_.clear();
        schedule_.stateChanged();
        continue;
      }
      fail(error.what());
    }
    advanced_.notify_all();
  }
}

void Channel::send(std::unique_lock<std::mutex>& lock) {
  lastSequence_ = schedule_.send(Clock::now());
  const std::string body = requestBody(unanswered_.emplace_back(current(Clock::now())));
  reused_ = connection_.isOpen();
  lock.unlock();
  connection_.send(body);
  lock.lock();
  lastWritten_ = lastSequence_;
}

void Channel::receive(std::unique_lock<std::mutex>& lock, Time until) {
  const bool expecting = !unanswered_.empty();
  lock.unlock();
  std::optional<http::Answer> answer;
  if (expecting) {
    answer = connection_.receive(until, changed_.get());
  } else {
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    pollfd flag{changed_.get(), POLLIN, 0};
    ::poll(&flag, 1, static_cast<int>(std::clamp<std::chrono::milliseconds>(pause, 0ms, 1min).count()));
  }
  lock.lock();
  if (answer) settle(*answer);
}

void Channel::settle(const http::Answer& answer) {
  const Report sent = std::move(unanswered_.front());
  unanswered_.pop_front();
  lastFinished_ = sent.sequence;
  const std::string reason = shorten(answer.body.substr(0, answer.body.find_first_of("\r\n")), 200);
  const std::string refusal =
      connection_.address() + " answered " + std::to_string(answer.status) + (reason.empty() ? "" : ": ") + reason;
  if (answer.status == 200) {
    take(sent, protocol::decodeOrder(answer.body));
    if (!connection_.isOpen() && !unanswered_.empty()) schedule_.stateChanged();
  } else if (answer.status == kTooManyRequests) {
    schedule_.throttled(Clock::now(), answer.retryAfter.value_or(0s));
    complain(refusal);
  } else if (answer.status == kStandby) {
    if (!schedule_.metStandby(Clock::now())) complain(refusal);
  } else {
    fail(refusal);
  }
  if (!connection_.isOpen()) unanswered_.clear();
}

void Channel::fail(const std::string& problem) {
  if (!connection_.isOpen()) unanswered_.clear();
  schedule_.failed(Clock::now());
  complain(problem);
  lastWritten_ = lastFinished_ = lastSequence_;
}

Report Channel::current(Time now) const {
  Report report = withAges(report_, failedAt_, silentSince_, now);
  report.sequence = lastSequence_;
  report.address = address_;
  report.heldAction = held_.action;
  report.heldAttempt = held_.attempt;
  return report;
}

void Channel::take(const Report& sent, const Order& order) {
  const bool news = order.action != sent.heldAction || order.attempt != sent.heldAttempt;
  schedule_.answered(sent.sequence, news);
  if (std::exchange(complained_, false)) console_.say("the operator can be reached again");
  if (order == held_) return;
  held_ = order;
  orders_.push_back(order);
  ::eventfd_write(arrived_.get(), 1);
}

void Channel::complain(const std::string& problem) {
  if (closing_ || Clock::now() < nextComplaint_) return;
  console_.say("cannot reach the operator, and will keep trying: " + problem);
  complained_ = true;
  nextComplaint_ = Clock::now() + kComplaintInterval;
}

}  // namespace trainyard::run
