#pragma once

#include <filesystem>

#include "common/http/connection.h"
#include "worker/run/clock.h"

namespace trainyard::run {

// One kept connection to the operator. A failure closes it, and throws std::runtime_error with a reason for the log.
class OperatorConnection {
 public:
  // `channel` is the folder with the operator's address, its CA and the pod's token. Once `cancel` is readable, a send
  // that would wait fails.
  OperatorConnection(std::filesystem::path channel, int cancel) : channel_(std::move(channel)), cancel_(cancel) {}

  bool isOpen() const { return connection_.has_value(); }
  const std::string& address() const { return address_; }

  // Connects if need be, and POSTs a report. The last one may still be unanswered.
  void send(const std::string& body);

  // The oldest answer. Nothing at `until`, or once `wake` is readable. A refusal closes the connection, so that the
  // next may reach another replica; all but a 429, which comes from the leader.
  std::optional<http::Answer> receive(Time until, int wake);

 private:
  void connect();

  template <typename Work>
  auto doing(const char* activity, const Work& work);

  std::filesystem::path channel_;
  int cancel_;
  std::string address_;
  std::optional<http::Connection> connection_;
  http::Answer answer_;  // as far as it has come
  Time sentAt_;
};

inline constexpr int kTooManyRequests = 429;

}  // namespace trainyard::run
