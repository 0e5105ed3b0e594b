#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "common/descriptor.h"
#include "worker/protocol/messages.h"
#include "worker/run/console.h"
#include "worker/run/link.h"
#include "worker/run/operator_connection.h"
#include "worker/run/poll_schedule.h"

namespace trainyard::run {

// Keeps the operator told of the latest report and collects its orders, in the background, for as long as it exists.
class Channel : public Link {
 public:
  // `first` goes out at once.
  Channel(const std::string& directory, protocol::Report first, Console& console);
  ~Channel() override;

  void publish(const protocol::Report& report, Time failedAt, Time silentSince) override;
  std::vector<protocol::Order> takeOrders() override;
  int descriptor() const override { return arrived_.get(); }
  protocol::Report flush() override;

 private:
  void serve();
  void send(std::unique_lock<std::mutex>& lock);
  void receive(std::unique_lock<std::mutex>& lock, Time until);
  void settle(const http::Answer& answer);
  void fail(const std::string& problem);
  protocol::Report current(Time now) const;
  void take(const protocol::Report& sent, const protocol::Order& order);
  void complain(const std::string& problem);

  Console& console_;
  const std::string address_;
  Descriptor arrived_;
  Descriptor changed_;  // readable when the thread is to look at the schedule again
  Descriptor closed_;
  OperatorConnection connection_;  // the thread's own

  std::mutex mutex_;  // guards all below
  std::condition_variable advanced_;
  PollSchedule schedule_;
  protocol::Report report_;
  Time failedAt_;
  Time silentSince_;
  protocol::Order held_;
  std::vector<protocol::Order> orders_;
  std::deque<protocol::Report> unanswered_;
  bool reused_ = false;  // the latest report went out on a connection that was there before
  std::uint64_t lastSequence_ = 0;
  std::uint64_t lastWritten_ = 0;  // or given up on
  std::uint64_t lastFinished_ = 0;
  bool complained_ = false;  // since the last answer
  Time nextComplaint_;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace trainyard::run
