#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "operator/controller/certificates.h"

namespace trainyard::controller {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string authorization;
  std::string body;
};

// Answers a request after a delay, from any thread. It may be called again; the answer that falls due first is sent.
using Reply = std::function<void(int status, std::string body, std::chrono::milliseconds delay)>;

// Keeps connections open, and costs no thread for a request that waits for its answer.
class HttpsServer {
 public:
  // Runs on the server's one thread, so it must not block.
  using Handler = std::function<void(const HttpRequest&, const Reply&)>;

  // Listens on all addresses. Throws std::runtime_error if it cannot.
  HttpsServer(int port, const KeyPair& identity, std::size_t maxBodyBytes);
  ~HttpsServer();

  void start(Handler handler);

  // Once this returns no handler or task runs, and replies do nothing.
  void stop();

  // Runs a task that may block, on other threads. False if too many are waiting.
  bool offload(std::function<void()> task);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trainyard::controller
