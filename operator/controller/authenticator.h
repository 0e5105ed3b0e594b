#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "operator/kube/client.h"

namespace trainyard::controller {

// The pod to which a token was issued.
struct Caller {
  std::string namespaceName;
  std::string pod;
  std::string podUid;
};

// Asks the API server whose a token is, and remembers the answer for a while. Safe to use from many threads.
class Authenticator {
 public:
  explicit Authenticator(kube::Client& client) : client_(client) {}

  // Never blocks.
  std::optional<Caller> remembered(const std::string& token);

  // Nothing unless it is a pod's token for Trainyard's audience. Throws std::runtime_error if the API server cannot
  // say.
  std::optional<Caller> review(const std::string& token);

 private:
  using Clock = std::chrono::steady_clock;

  kube::Client& client_;
  std::mutex mutex_;
  std::map<std::string, Caller> callers_;  // by digest of the token
  Clock::time_point forgetAt_;
};

}  // namespace trainyard::controller
