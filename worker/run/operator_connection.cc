#include "worker/run/operator_connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

#include "common/files.h"
#include "common/text.h"
#include "worker/protocol/messages.h"
#include "worker/run/flags.h"

namespace trainyard::run {
namespace {

using namespace std::chrono_literals;

// The Service keeps a replica whose node has died for a good while, and the next connection may reach the other.
constexpr auto kConnectLimit = 500ms;
constexpr auto kHandshakeLimit = 5s;
constexpr auto kProbeAfter = 2s;
constexpr auto kDeadAfter = 4s;
constexpr auto kAnswerLimit = protocol::kLongestPoll + 5s;
constexpr std::size_t kMaxAnswerBytes = 4 << 20;

// Before anything else touches OpenSSL: the image's OPENSSL_CONF is meant for another build of it, and may name modules
// that a static program cannot load.
[[gnu::constructor(101)]] void ignoreOpenSslConfiguration() { OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr); }

std::string firstLineOf(const std::filesystem::path& file) {
  const std::string text = readFile(file);
  return text.substr(0, text.find_first_of("\r\n"));
}

// A held poll is silent, so only the kernel's probes tell it from one whose server has vanished.
void noticeDeadPeer(int socket) {
  const auto set = [&](int level, int option, int value) { ::setsockopt(socket, level, option, &value, sizeof value); };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, kProbeAfter.count());
  set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, std::chrono::milliseconds(kDeadAfter).count());
}

}  // namespace

template <typename Work>
auto OperatorConnection::doing(const char* activity, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    connection_.reset();
    throw std::runtime_error(std::string(activity) + " " + address_ + ": " + error.what());
  }
}

void OperatorConnection::connect() {
  const auto file = channel_ / protocol::kAddressFile;
  address_ = firstLineOf(file);
  const http::HostAndPort to = http::splitAddress(address_);
  if (!http::isIpAddress(to.host) || to.port.empty())
    throw std::runtime_error(file.string() + " holds \"" + shorten(address_, 200) + "\", not IP:PORT");
  parseInteger("the port in " + file.string(), to.port, 1, kMaxPort);
  const auto tls = doing("TLS with", [&] { return http::Tls({readFile(channel_ / protocol::kAuthorityFile)}); });
  auto socket = doing("connecting to", [&] { return http::Socket(to.host, to.port, {kConnectLimit, cancel_}); });
  noticeDeadPeer(socket.descriptor());
  doing("TLS with", [&] { socket.secure(tls, protocol::kServerName, {kHandshakeLimit, cancel_}); });
  connection_.emplace(std::move(socket), kMaxAnswerBytes);
  answer_ = {};
}

void OperatorConnection::send(const std::string& body) {
  if (!connection_) connect();
  doing("sending to", [&] {
    connection_->send({"POST",
                       protocol::kReportPath,
                       {{"Host", protocol::kServerName},
                        {"Authorization", "Bearer " + firstLineOf(channel_ / protocol::kTokenFile)},
                        {"Content-Type", "application/json"}},
                       body},
                      {kAnswerLimit, cancel_});
  });
  sentAt_ = Clock::now();
}

std::optional<http::Answer> OperatorConnection::receive(Time until, int wake) {
  doing("waiting for", [&] {
    const Time overdue = sentAt_ + kAnswerLimit;
    const http::Patience patience{kAnswerLimit, wake, std::min(until, overdue)};
    if (!connection_->receive(answer_, patience) && Clock::now() >= overdue) throw patience.exhausted();
  });
  if (!answer_.complete) return std::nullopt;
  if (!answer_.keepAlive || (answer_.status != 200 && answer_.status != kTooManyRequests)) connection_.reset();
  return std::exchange(answer_, {});
}

}  // namespace trainyard::run
