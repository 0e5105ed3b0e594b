#pragma once

#include "operator/controller/authenticator.h"
#include "operator/controller/caches.h"
#include "operator/controller/exchange.h"
#include "operator/controller/https_server.h"

namespace trainyard::controller {

// /healthz, /readyz, and the reports of pods.
class Endpoints {
 public:
  Endpoints(HttpsServer& server, kube::Client& client, const Caches& caches, Exchange& exchange, kube::WorkQueue& queue)
      : server_(server), authenticator_(client), caches_(caches), exchange_(exchange), queue_(queue) {}

  void handle(const HttpRequest& request, const Reply& reply);

 private:
  void authenticate(const std::string& token, const std::string& body, const Reply& reply);
  void takeReport(const Caller& caller, const std::string& body, const Reply& reply);

  HttpsServer& server_;
  Authenticator authenticator_;
  const Caches& caches_;
  Exchange& exchange_;
  kube::WorkQueue& queue_;
};

}  // namespace trainyard::controller
