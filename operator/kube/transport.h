// All that the operator needs of an HTTP library.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace trainyard::kube {

struct Request {
  std::string method;
  std::string path;  // with its query, already escaped
  std::string body;
  std::string contentType = "application/json";
  std::chrono::milliseconds limit = std::chrono::seconds(30);  // for the whole answer
};

struct Response {
  int status = 0;  // 0 if no answer came; the body then says why
  std::string body;
  std::optional<std::chrono::seconds> retryAfter;  // its Retry-After header; 0 if that is no number
};

inline std::future<Response> ready(Response response) {
  std::promise<Response> promise;
  promise.set_value(std::move(response));
  return promise.get_future();
}

// Safe to use from many threads. Failures are responses, not exceptions.
class Transport {
 public:
  virtual ~Transport() = default;

  // The request is on its way when this returns. The future may be a deferred one, which only `get` completes.
  virtual std::future<Response> send(const Request& request) = 0;

  // GETs `path`. If the status is 200, passes on each complete line until the stream ends, `onLine` returns false or
  // a stop is requested; the response then has no body.
  virtual Response stream(const std::string& path, const std::function<bool(std::string_view)>& onLine,
                          const std::stop_token& stop) = 0;
};

struct Connection;

// Is told of each request's status, on any thread. The method of a stream is WATCH.
using Tally = std::function<void(const std::string& method, int status)>;

std::unique_ptr<Transport> makeHttpTransport(
    Connection connection, Tally tally = [](const std::string&, int) {});

}  // namespace trainyard::kube
