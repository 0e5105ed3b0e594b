// HTTP/1.1 for a client, in the caller's thread. Failures throw std::runtime_error, and leave the connection useless.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "common/http/socket.h"

namespace trainyard::http {

struct Request {
  std::string_view method;
  std::string path;
  std::vector<std::pair<const char*, std::string>> headers;  // those that are empty are left out
  std::string_view body;
};

struct Answer {
  int status = 0;                                  // 0 until its head has come
  std::optional<std::chrono::seconds> retryAfter;  // 0 if that header is no number
  std::string body;
  bool complete = false;
  bool keepAlive = false;  // it is complete, and the connection takes further requests
};

// A request may be sent before the last one is answered. Answers come in the order of their requests.
class Connection {
 public:
  Connection(Socket socket, std::uint64_t maxBodyBytes);
  ~Connection();

  void send(const Request& request, const Patience& patience);

  // Adds to `answer` what has come of it, once something has. False if patience runs out first; it may be tried again.
  bool receiveSome(Answer& answer, const Patience& patience);

  // The same until it is complete.
  bool receive(Answer& answer, const Patience& patience);

  bool isQuiet() const { return received_.empty() && socket_.isQuiet(); }

 private:
  struct Parser;

  bool parse();

  Socket socket_;
  std::uint64_t maxBodyBytes_;
  std::string received_;
  std::unique_ptr<Parser> parser_;  // of the answer under way
};

}  // namespace trainyard::http
