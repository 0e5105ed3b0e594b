// clang-format off
#include <utility>  // Boost.Asio 1.74 needs it first
// clang-format on

#include "operator/controller/https_server.h"

#include <array>
#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/http.hpp>
#include <optional>
#include <thread>

#include "operator/controller/connection_limits.h"

namespace trainyard::controller {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Error = boost::system::error_code;

constexpr auto kStrangerTimeout = 10s;  // for the handshake, and then for each whole request
constexpr auto kIdleTimeout = 90s;
constexpr std::size_t kMaxHeaderBytes = 16384;
constexpr std::size_t kBlockingThreads = 4;
constexpr int kMaxWaitingTasks = 8192;

std::shared_ptr<asio::ssl::context> tlsFor(const KeyPair& identity) {
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  SSL_CTX_set_mode(tls->native_handle(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(tls->native_handle(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(tls->native_handle(), 0);  // no client resumes
  tls->use_certificate_chain(asio::buffer(identity.certificate));
  tls->use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
  return tls;
}

class Session;

// What the sessions have in common. Only the server's thread uses it.
struct Shared {
  HttpsServer::Handler handler;
  std::size_t maxBodyBytes = 0;
  ConnectionLimits limits;
  ConnectionLimits::Id opened = 0;
  std::map<ConnectionLimits::Id, std::weak_ptr<Session>> sessions;
};

// OpenSSL works on the socket itself. Asio's own TLS stream would keep 100 KiB of buffers for each waiting connection.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(tcp::socket socket, asio::ssl::context& tls, Shared& shared)
      : socket_(std::move(socket)),
        tls_(SSL_new(tls.native_handle()), SSL_free),
        deadline_(socket_.get_executor()),
        delay_(socket_.get_executor()),
        shared_(shared),
        id_(++shared.opened) {}

  void start() {
    Error gone;
    address_ = socket_.remote_endpoint(gone).address().to_string();
    if (!gone) socket_.non_blocking(true, gone);
    if (gone || !tls_ || SSL_set_fd(tls_.get(), socket_.native_handle()) != 1) return;
    shared_.sessions[id_] = weak_from_this();
    evict(shared_.limits.opened(id_, address_));
    closeAfter(kStrangerTimeout);
    handshake();
  }

 private:
  void handshake() {
    ERR_clear_error();
    if (succeeded(SSL_accept(tls_.get()), &Session::handshake)) read();
  }

  // If a call to OpenSSL has not, it is made `again` once the socket is ready, or else the connection is closed.
  bool succeeded(int result, void (Session::*again)()) {
    if (result > 0) return true;
    const int error = SSL_get_error(tls_.get(), result);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
      whenReady(error == SSL_ERROR_WANT_READ ? tcp::socket::wait_read : tcp::socket::wait_write, again);
    } else {
      close();
    }
    return false;
  }

  void whenReady(tcp::socket::wait_type what, void (Session::*next)()) {
    socket_.async_wait(what, [self = shared_from_this(), next](Error error) {
      if (error || !self->isOpen()) return self->close();
      (*self.*next)();
    });
  }

  // The deadline is also what keeps a session alive while its request waits.
  void closeAfter(std::chrono::seconds timeout) {
    deadline_.expires_after(timeout);
    deadline_.async_wait([self = shared_from_this()](Error cancelled) {
      if (!cancelled) self->close();
    });
  }

  void evict(std::optional<ConnectionLimits::Id> id) {
    if (const auto session = id ? shared_.sessions.at(*id).lock() : nullptr) session->close();
  }

  bool isOpen() const { return socket_.is_open(); }

  void close() {
    shared_.limits.closed(id_);
    shared_.sessions.erase(id_);
    Error ignored;
    socket_.close(ignored);
    deadline_.cancel();
    delay_.cancel();
  }

  void read() {
    if (!isOpen()) return;
    closeAfter(identified_ ? kIdleTimeout : kStrangerTimeout);
    parser_ = std::make_unique<http::request_parser<http::string_body>>();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(shared_.maxBodyBytes);
    parse();
  }

  void parse() {
    Error error;
    while (!error && !received_.empty() && !parser_->is_done())
      received_.erase(0, parser_->put(asio::buffer(received_), error));
    keepAlive_ = parser_->is_done() && parser_->keep_alive();
    if (error == http::error::body_limit) return write(413, "the request is too large\n");
    // The parser's limits do not cover a chunk's header.
    if ((error && error != http::error::need_more) || received_.size() > 2 * kMaxHeaderBytes) return close();
    if (parser_->is_done()) return dispatch();
    listen();
  }

  void listen() {
    if (!std::exchange(listening_, true)) whenReady(tcp::socket::wait_read, &Session::receive);
  }

  // The next request has begun, so the one in hand is held no longer.
  bool overtaken() const { return !received_.empty(); }

  // One record, so that a client who sends without end holds up no other.
  void receive() {
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
    ERR_clear_error();
    const int count = SSL_read(tls_.get(), record.data(), record.size());
    if (!succeeded(count, &Session::receive)) return;
    listening_ = false;
    received_.append(record.data(), count);
    if (parser_) return parse();
    delay_.cancel();
  }

  void send() {
    ERR_clear_error();
    if (!succeeded(SSL_write(tls_.get(), response_.data(), static_cast<int>(response_.size())), &Session::send)) return;
    std::string().swap(response_);
    keepAlive_ ? read() : close();
  }

  void dispatch() {
    closeAfter(kIdleTimeout);
    auto message = std::exchange(parser_, nullptr)->release();
    received_.shrink_to_fit();
    const HttpRequest request{.method = std::string(message.method_string()),
                              .path = std::string(message.target()),
                              .authorization = std::string(message[http::field::authorization]),
                              .body = std::move(message.body()),
                              .address = address_};
    shared_.handler(request, [weak = weak_from_this(), executor = socket_.get_executor(),
                              number = answered_](HttpResponse response) {
      asio::post(executor, [weak, number, response = std::move(response)] {
        if (const auto self = weak.lock()) self->schedule(number, response);
      });
    });
  }

  bool awaits(std::uint64_t number) const { return number == answered_ && isOpen(); }

  void schedule(std::uint64_t number, const HttpResponse& response) {
    if (awaits(number) && !response.caller.empty() && !std::exchange(identified_, true))
      evict(shared_.limits.identified(id_, response.caller));
    if (!awaits(number)) return;
    if (response.delay == 0ms || overtaken()) return answer(response);
    listen();
    delay_.expires_after(response.delay);
    delay_.async_wait([self = shared_from_this(), number, response](Error cancelled) {
      if ((!cancelled || self->overtaken()) && self->awaits(number)) self->answer(response);
    });
  }

  void answer(const HttpResponse& response) {
    if (response.stillTrue && !response.stillTrue()) return write(503, "this replica no longer leads\n");
    write(response.status, response.body);
  }

  void write(int status, const std::string& body) {
    ++answered_;
    if (status == 503) keepAlive_ = false;
    delay_.cancel();
    // One buffer makes one TLS record and one packet.
    response_ = "HTTP/1.1 " + std::to_string(status) + " " +
                std::string(http::obsolete_reason(http::int_to_status(status))) +
                "\r\nContent-Type: " + (body.starts_with('{') ? "application/json" : "text/plain") +
                "\r\nContent-Length: " + std::to_string(body.size()) + (keepAlive_ ? "" : "\r\nConnection: close") +
                (status == 429 ? "\r\nRetry-After: 1" : "") + "\r\n\r\n" + body;
    send();
  }

  tcp::socket socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  asio::steady_timer deadline_;
  asio::steady_timer delay_;
  Shared& shared_;
  const ConnectionLimits::Id id_;
  std::string address_;
  bool identified_ = false;
  bool listening_ = false;
  std::string received_;
  std::unique_ptr<http::request_parser<http::string_body>> parser_;  // none while a request is in hand
  std::string response_;
  std::uint64_t answered_ = 0;  // so far, which is also the number of the request in hand
  bool keepAlive_ = false;
};

}  // namespace

class HttpsServer::Impl {
 public:
  Impl(int port, const KeyPair& identity, std::size_t maxBodyBytes)
      : shared_{.maxBodyBytes = maxBodyBytes}, tls_(tlsFor(identity)) {
    Error noIpv6;
    acceptor_.open(tcp::v6(), noIpv6);
    if (noIpv6) {
      acceptor_.open(tcp::v4());
    } else {
      acceptor_.set_option(asio::ip::v6_only(false));
    }
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    Error error;
    acceptor_.bind({noIpv6 ? tcp::v4() : tcp::v6(), static_cast<std::uint16_t>(port)}, error);
    if (error) throw std::runtime_error("cannot listen on port " + std::to_string(port) + ": " + error.message());
    acceptor_.listen();
  }

  void start(Handler handler) {
    shared_.handler = std::move(handler);
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  // A session keeps its own reference to what OpenSSL needs of the old context.
  void present(const KeyPair& identity) {
    asio::post(io_, [this, tls = tlsFor(identity)] { tls_ = tls; });
  }

  void stop() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
    pool_.stop();
    pool_.join();
  }

  bool offload(std::function<void()> task) {
    if (waitingTasks_ >= kMaxWaitingTasks) return false;
    ++waitingTasks_;
    asio::post(pool_, [this, task = std::move(task)] {
      --waitingTasks_;
      task();
    });
    return true;
  }

 private:
  void accept() {
    acceptor_.async_accept([this](Error error, tcp::socket socket) {
      if (error) {  // out of descriptors, most likely: trying again at once would spin
        retry_.expires_after(100ms);
        return retry_.async_wait([this](Error) { accept(); });
      }
      socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Session>(std::move(socket), *tls_, shared_)->start();
      accept();
    });
  }

  Shared shared_;
  std::shared_ptr<asio::ssl::context> tls_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::steady_timer retry_{io_};
  asio::thread_pool pool_{kBlockingThreads};
  std::atomic<int> waitingTasks_ = 0;
  std::thread thread_;
};

HttpsServer::HttpsServer(int port, const KeyPair& identity, std::size_t maxBodyBytes)
    : impl_(std::make_unique<Impl>(port, identity, maxBodyBytes)) {}

HttpsServer::~HttpsServer() { stop(); }

void HttpsServer::start(Handler handler) { impl_->start(std::move(handler)); }

void HttpsServer::present(const KeyPair& identity) { impl_->present(identity); }

void HttpsServer::stop() { impl_->stop(); }

bool HttpsServer::offload(std::function<void()> task) { return impl_->offload(std::move(task)); }

}  // namespace trainyard::controller
