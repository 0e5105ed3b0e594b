// A client's TCP or TLS connection, on which every wait has a limit. Failures throw std::runtime_error.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/descriptor.h"

struct ssl_ctx_st;
struct ssl_st;

namespace trainyard::http {

// A wait ends when `limit` has passed since this was made, or when the descriptor `wake` is readable.
struct Patience {
  std::chrono::milliseconds limit;
  int wake = -1;
  std::chrono::steady_clock::time_point until = std::chrono::steady_clock::now() + limit;

  std::runtime_error exhausted() const;
};

// Whom to believe, and who to be. Any number of sockets and threads may share one.
class Tls {
 public:
  struct Options {
    std::optional<std::string> authority;  // PEM; without one, the system's authorities
    std::string certificate;               // PEM, as is the key; both may be empty
    std::string key;
    bool insecure = false;
  };

  explicit Tls(const Options& options);

 private:
  friend class Socket;
  std::shared_ptr<ssl_ctx_st> context_;
};

// The process must ignore SIGPIPE.
class Socket {
 public:
  Socket(const std::string& host, const std::string& port, const Patience& patience);

  // `name` is the host name or address that the server's certificate must have.
  void secure(const Tls& tls, const std::string& name, const Patience& patience);

  void write(std::string_view bytes, const Patience& patience);

  // The number of bytes, which is 0 at the end of the stream. Nothing once patience runs out.
  std::optional<std::size_t> read(std::span<char> into, const Patience& patience);

  // Whether the server has sent nothing that is still unread, not even the end of the stream.
  bool isQuiet() const;

  int descriptor() const { return descriptor_.get(); }

 private:
  template <typename Call>
  std::optional<std::size_t> complete(short events, const Patience& patience, const Call& call);

  Descriptor descriptor_;
  std::shared_ptr<ssl_st> session_;
};

// Of "host:port", "[v6]:port", or either without its port, which is then empty.
struct HostAndPort {
  std::string host;
  std::string port;
};
HostAndPort splitAddress(const std::string& address);

bool isIpAddress(const std::string& host);

}  // namespace trainyard::http
