#pragma once

#include <utility>

#include "operator/kube/transport.h"

namespace trainyard::kube {

// Sends a write only if `mayWrite` holds at that moment. It lies below Client, so each retry is checked anew.
class FencedTransport : public Transport {
 public:
  FencedTransport(Transport& inner, std::function<bool()> mayWrite) : inner_(inner), mayWrite_(std::move(mayWrite)) {}

  std::future<Response> send(const Request& request) override {
    if (request.method == "GET" || mayWrite_()) return inner_.send(request);
    return ready({.body = "not sent, since the operator does not hold its lease"});
  }

  Response stream(const std::string& path, const std::function<bool(std::string_view)>& onLine,
                  const std::stop_token& stop) override {
    return inner_.stream(path, onLine, stop);
  }

 private:
  Transport& inner_;
  std::function<bool()> mayWrite_;
};

}  // namespace trainyard::kube
