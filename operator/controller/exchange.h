#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/time.h"
#include "worker/protocol/messages.h"

namespace trainyard::controller {

struct JobId {
  std::string key;  // namespace/name
  std::string uid;
};

// Where supervisors leave reports and wait for orders. It lives in memory only: each supervisor repeats its whole
// state, and orders follow from the stored status. Safe to use from many threads.
class Exchange {
 public:
  struct Heard {
    std::string podUid;
    protocol::Report report;
    Time at;
  };

  // Sends an order after a delay. It may be called again with no delay, if the order changes before then. It is
  // called with the exchange locked.
  using Answer = std::function<void(const protocol::Order&, std::chrono::milliseconds delay)>;

  enum class News { None, Progress, State };

  // Returns what the report changed.
  News receive(const JobId& job, const std::string& pod, Heard heard, const Answer& answer);

  // By pod name.
  std::map<std::string, Heard> reports(const JobId& job) const;

  // From now on `members` get `order`, each with its own node rank, and other pods get none.
  void publish(const JobId& job, const protocol::Order& order, const std::vector<std::string>& members);

  void forget(const std::string& jobKey);

 private:
  struct Seat {
    Heard heard;
    Answer waiting;
  };

  struct Board {
    std::string uid;
    std::optional<protocol::Order> order;
    std::map<std::string, int> ranks;  // of the members
    std::map<std::string, Seat> seats;

    protocol::Order orderFor(const std::string& pod) const;
    bool hasNewOrder(const std::string& pod, const protocol::Report& report) const;
  };

  Board& boardOf(const JobId& job);

  mutable std::mutex mutex_;
  std::map<std::string, Board> boards_;
};

}  // namespace trainyard::controller
