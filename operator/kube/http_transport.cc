#include <sys/eventfd.h>

#include <deque>
#include <limits>

#include "common/http/connection.h"
#include "operator/kube/credentials.h"
#include "operator/kube/transport.h"

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;
using Line = std::unique_ptr<http::Connection>;

constexpr auto kConnectLimit = 5s;
// The API server sends a bookmark about once a minute, so a longer silence is taken for a dead connection.
constexpr auto kIdleStreamTimeout = 90s;
// A load balancer may drop an idle connection without a word.
constexpr auto kKeptFor = 50s;

struct Url {
  bool secure = false;
  std::string address;
  std::string prefix;  // of every path, as behind a gateway to several clusters
};

Url parseUrl(const std::string& text) {
  const std::size_t start = text.find("://") + 3;
  const std::size_t slash = std::min(text.find('/', start), text.size());
  std::string prefix = text.substr(slash);
  if (prefix.ends_with('/')) prefix.pop_back();
  return {text.starts_with("https"), text.substr(start, slash - start), prefix};
}

// Kept connections, all made with one client certificate. Safe to use from many threads.
class Pool {
 public:
  Pool(const Connection& to, const Url& url, const Credentials& credentials)
      : certificate(credentials.certificate), address_(http::splitAddress(url.address)) {
    if (address_.port.empty()) address_.port = url.secure ? "443" : "80";
    name_ = to.serverName.empty() ? address_.host : to.serverName;
    const auto authority = to.authority.empty() ? std::nullopt : std::optional(to.authority);
    if (url.secure) tls_.emplace(http::Tls::Options{authority, certificate, credentials.key, to.insecure});
  }

  Line connect(const http::Patience& patience) const {
    http::Socket socket(address_.host, address_.port, patience);
    if (tls_) socket.secure(*tls_, name_, patience);
    return std::make_unique<http::Connection>(std::move(socket), std::numeric_limits<std::int64_t>::max());
  }

  // Null if there is none.
  Line take() {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [now = Clock::now()](const Idle& one) { return now > one.since + kKeptFor; });
    while (!idle_.empty()) {
      Line line = std::move(idle_.back().line);
      idle_.pop_back();
      if (line->isQuiet()) return line;
    }
    return nullptr;
  }

  void keep(Line line) {
    const std::lock_guard lock(mutex_);
    idle_.push_back({std::move(line), Clock::now()});
  }

  // What broke one has probably broken the rest.
  void distrust() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

  const std::string certificate;

 private:
  using Clock = std::chrono::steady_clock;

  struct Idle {
    Line line;
    Clock::time_point since;
  };

  http::HostAndPort address_;
  std::string name_;
  std::optional<http::Tls> tls_;
  std::mutex mutex_;
  std::deque<Idle> idle_;
};

// It has no thread of its own: `send` writes the request, and whoever asks its future reads the answer.
class HttpTransport : public Transport {
 public:
  HttpTransport(Connection connection, Tally tally)
      : connection_(std::move(connection)), url_(parseUrl(connection_.server)), tally_(std::move(tally)) {}

  std::future<Response> send(const Request& request) override {
    const http::Patience patience{request.limit};
    std::shared_ptr<Pool> pool;
    try {
      const Credentials credentials = connection_.credentials->get();
      pool = poolFor(credentials);
      Line line = pool->take();
      if (!line) line = pool->connect({std::min<std::chrono::milliseconds>(request.limit, kConnectLimit)});
      line->send(messageOf(request, credentials), patience);
      return std::async(std::launch::deferred, &HttpTransport::receive, this, request.method, pool, std::move(line),
                        patience);
    } catch (const std::exception& error) {
      if (pool) pool->distrust();
      tally_(request.method, 0);
      return ready(noAnswer(error));
    }
  }

  Response stream(const std::string& path, const std::function<bool(std::string_view)>& onLine,
                  const std::stop_token& stop) override {
    const Descriptor stopped(::eventfd(0, EFD_CLOEXEC));
    const std::stop_callback onStop(stop, [&] { ::eventfd_write(stopped.get(), 1); });
    http::Answer answer;
    bool counted = false;
    try {
      const Credentials credentials = connection_.credentials->get();
      const http::Patience toOpen{kConnectLimit, stopped.get()};
      const Line line = poolFor(credentials)->connect(toOpen);
      line->send(messageOf({"GET", path}, credentials), toOpen);
      while (!answer.complete && !stop.stop_requested()) {
        const http::Patience patience{kIdleStreamTimeout, stopped.get()};
        const std::size_t searched = answer.body.size();
        if (!line->receiveSome(answer, patience)) throw patience.exhausted();
        if (answer.status != 0 && !std::exchange(counted, true)) tally_("WATCH", answer.status);
        if (answer.status == 200 && !passLines(answer.body, searched, onLine)) break;
      }
      return answer.status == 200 ? Response{200} : responseOf(std::move(answer));
    } catch (const std::exception& error) {
      if (!counted && !stop.stop_requested()) tally_("WATCH", 0);
      return noAnswer(error);
    }
  }

 private:
  Response receive(const std::string& method, const std::shared_ptr<Pool>& pool, Line line,
                   const http::Patience& patience) {
    try {
      http::Answer answer;
      if (!line->receive(answer, patience)) throw patience.exhausted();
      if (answer.keepAlive) pool->keep(std::move(line));
      tally_(method, answer.status);
      return responseOf(std::move(answer));
    } catch (const std::exception& error) {
      pool->distrust();
      tally_(method, 0);
      return noAnswer(error);
    }
  }

  Response noAnswer(const std::exception& error) const {
    return {.status = 0, .body = "no answer from " + connection_.server + ": " + error.what()};
  }

  Response responseOf(http::Answer answer) const {
    if (answer.status == 401) connection_.credentials->rejected();
    return {answer.status, std::move(answer.body), answer.retryAfter};
  }

  // Takes the whole lines out of `text`, whose first `searched` bytes end none. False if `onLine` has had enough.
  static bool passLines(std::string& text, std::size_t searched, const std::function<bool(std::string_view)>& onLine) {
    std::size_t start = 0;
    for (auto end = text.find('\n', searched); end != std::string::npos; end = text.find('\n', start)) {
      if (!onLine(std::string_view(text).substr(start, end - start))) return false;
      start = end + 1;
    }
    text.erase(0, start);
    return true;
  }

  http::Request messageOf(const Request& request, const Credentials& credentials) const {
    return {request.method,
            url_.prefix + request.path,
            {{"Host", url_.address},
             {"Accept", "application/json"},
             {"User-Agent", "trainyard"},
             {"Authorization", credentials.token.empty() ? "" : "Bearer " + credentials.token},
             {"Content-Type", request.body.empty() ? "" : request.contentType}},
            request.body};
  }

  std::shared_ptr<Pool> poolFor(const Credentials& credentials) {
    const std::lock_guard lock(mutex_);
    if (!pool_ || pool_->certificate != credentials.certificate)
      pool_ = std::make_shared<Pool>(connection_, url_, credentials);
    return pool_;
  }

  const Connection connection_;
  const Url url_;
  const Tally tally_;
  std::mutex mutex_;
  std::shared_ptr<Pool> pool_;
};

}  // namespace

std::unique_ptr<Transport> makeHttpTransport(Connection connection, Tally tally) {
  return std::make_unique<HttpTransport>(std::move(connection), std::move(tally));
}

}  // namespace trainyard::kube
