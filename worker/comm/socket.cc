#include "worker/comm/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <thread>

#include "worker/comm/peer_lost.h"

namespace trainyard::comm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kConnectRetry = 5ms;
constexpr auto kLookupRetry = 100ms;
constexpr auto kLongestHandshake = 2s;  // then start afresh, rather than sit out TCP's growing pauses
constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

std::string reason(int error) { return std::generic_category().message(error); }

Address resolve(const std::string& host, int port, Deadline deadline) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  while (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    if (Clock::now() >= deadline) throw PeerLost("cannot resolve MASTER_ADDR " + host + ": " + gai_strerror(error));
    std::this_thread::sleep_for(kLookupRetry);
  }
  const addrinfo* chosen = found;
  while (chosen && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (!chosen) chosen = found;
  Address address{.size = chosen->ai_addrlen};
  std::memcpy(&address.storage, chosen->ai_addr, address.size);
  freeaddrinfo(found);
  return address;
}

std::pair<std::string, int> nameOf(int descriptor, decltype(getsockname) whichEnd) {
  Address address;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (whichEnd(descriptor, address.get(), &address.size) != 0) return {};
  getnameinfo(address.get(), address.size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), std::atoi(port.data())};
}

void enable(const Socket& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

Socket openFor(const Address& address) {
  Socket result(socket(address.storage.ss_family, SOCK_STREAM | kFlags, 0));
  if (!result) throw std::system_error(errno, std::generic_category(), "cannot open a socket");
  enable(result, SOL_SOCKET, SO_REUSEADDR);
  enable(result, IPPROTO_TCP, TCP_NODELAY);
  return result;
}

bool await(int descriptor, short event, Deadline deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    pollfd request{.fd = descriptor, .events = event};
    const int ready =
        poll(&request, 1, static_cast<int>(std::clamp<std::chrono::milliseconds>(left, 0ms, 24h).count()));
    if (ready == 0 && left > 24h) continue;
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

// 0, or an errno.
int handshake(int descriptor, Address address, Deadline deadline) {
  if (connect(descriptor, address.get(), address.size) != 0 && errno != EINPROGRESS) return errno;
  if (!await(descriptor, POLLOUT, deadline)) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size);
  // Retrying a local port that nobody listens on can draw that very port as the source, and so connect to itself.
  return error == 0 && nameOf(descriptor, getsockname) == nameOf(descriptor, getpeername) ? ECONNREFUSED : error;
}

}  // namespace

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::connect(const std::string& host, int port, Deadline deadline) {
  int error = 0;
  do {
    const Address address = resolve(host, port, deadline);
    if (Socket socket = openFor(address);
        (error = handshake(socket.descriptor_, address, std::min(deadline, after(kLongestHandshake)))) == 0) {
      return socket;
    }
    std::this_thread::sleep_for(kConnectRetry);
  } while (Clock::now() < deadline);
  throw PeerLost("cannot reach rank 0 at " + host + " port " + std::to_string(port) + ": " + reason(error));
}

Socket Socket::listen(const std::string& host, int port, Deadline deadline) {
  Address address = resolve(host, port, deadline);
  if (host != "localhost" && host != "::1" && !host.starts_with("127.")) {
    address = resolve(address.storage.ss_family == AF_INET ? "0.0.0.0" : "::", port, deadline);
  }
  Socket socket = openFor(address);
  if (bind(socket.descriptor_, address.get(), address.size) != 0 || ::listen(socket.descriptor_, SOMAXCONN) != 0) {
    const std::string cause = reason(errno);
    throw std::runtime_error("cannot listen on MASTER_PORT " + std::to_string(port) + ": " + cause +
                             "; choose another port");
  }
  return socket;
}

Socket Socket::accept() const { return Socket(accept4(descriptor_, nullptr, nullptr, kFlags)); }

void Socket::send(std::string_view bytes, Deadline deadline) const {
  while (!bytes.empty()) {
    if (!await(descriptor_, POLLOUT, deadline)) throw PeerLost("the rendezvous store stopped reading");
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) throw PeerLost("the rendezvous store: " + reason(errno));
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

bool Socket::receive(std::string& into, Deadline deadline) const {
  std::array<char, 16384> block{};
  while (await(descriptor_, POLLIN, deadline)) {
    const ssize_t count = recv(descriptor_, block.data(), block.size(), 0);
    if (count > 0) {
      into.append(block.data(), count);
      return true;
    }
    if (count == 0) throw PeerLost("the rendezvous store closed its connection");
    if (errno != EAGAIN && errno != EINTR) throw PeerLost("the rendezvous store: " + reason(errno));
  }
  return false;
}

std::string Socket::localAddress() const { return nameOf(descriptor_, getsockname).first; }

int Socket::localPort() const { return nameOf(descriptor_, getsockname).second; }

}  // namespace trainyard::comm
