#include "common/http/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <limits>
#include <system_error>

namespace trainyard::http {
namespace {

std::runtime_error systemError(int code) { return std::runtime_error(std::generic_category().message(code)); }

bool await(int descriptor, short events, const Patience& patience) {
  std::array<pollfd, 2> watched{{{descriptor, events, 0}, {patience.wake, POLLIN, 0}}};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(patience.until - std::chrono::steady_clock::now());
    const auto timeout = std::clamp<std::int64_t>(left.count(), 0, std::numeric_limits<int>::max());
    if (::poll(watched.data(), watched.size(), static_cast<int>(timeout)) >= 0)
      return watched[0].revents != 0 && watched[1].revents == 0;
    if (errno != EINTR) throw systemError(errno);
  }
}

Descriptor connectTo(const addrinfo& address, const Patience& patience) {
  Descriptor socket(::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket || (::connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
    throw systemError(errno);
  if (!await(socket.get(), POLLOUT, patience)) throw patience.exhausted();
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) throw systemError(error);
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

std::shared_ptr<BIO> sourceOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// False unless there is at least one, and `take` succeeds with each.
template <typename Take>
bool eachCertificate(const std::string& pem, const Take& take) {
  const auto source = sourceOf(pem);
  for (int index = 0;; ++index) {
    const std::shared_ptr<X509> certificate(PEM_read_bio_X509(source.get(), nullptr, nullptr, nullptr), X509_free);
    if (!certificate) return index > 0;
    if (take(certificate.get(), index) != 1) return false;
  }
}

}  // namespace

std::runtime_error Patience::exhausted() const {
  return std::runtime_error("no answer within " + std::to_string(limit.count()) + " ms");
}

Tls::Tls(const Options& options) : context_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw std::runtime_error("cannot set up TLS");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);  // HTTP knows where an answer ends
  SSL_CTX_set_verify(context, options.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  // As Go does, and so kubectl: an authority need not be a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  const auto trust = [&](X509* one, int) { return X509_STORE_add_cert(SSL_CTX_get_cert_store(context), one); };
  if (!options.authority) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (!eachCertificate(*options.authority, trust)) {
    throw std::runtime_error("the CA is not valid PEM");
  }
  if (options.certificate.empty()) return;
  const auto present = [&](X509* one, int index) {
    return index == 0 ? SSL_CTX_use_certificate(context, one) : SSL_CTX_add1_chain_cert(context, one);
  };
  std::string noPassword;
  const std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(sourceOf(options.key).get(), nullptr, nullptr, noPassword.data()), EVP_PKEY_free);
  if (!eachCertificate(options.certificate, present) || !key || SSL_CTX_use_PrivateKey(context, key.get()) != 1)
    throw std::runtime_error("the client certificate or its key is not valid PEM, or they do not match");
}

Socket::Socket(const std::string& host, const std::string& port, const Patience& patience) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found); error != 0)
    throw std::runtime_error(::gai_strerror(error));
  const std::shared_ptr<addrinfo> addresses(found, ::freeaddrinfo);
  for (; !descriptor_; found = found->ai_next) {
    try {
      // An address that is silent must leave time for the next.
      descriptor_ =
          connectTo(*found, found->ai_next != nullptr ? Patience{patience.limit / 4, patience.wake} : patience);
    } catch (const std::runtime_error&) {
      if (found->ai_next == nullptr) throw;
    }
  }
}

// Repeats a call to the kernel, or to OpenSSL if there is a session, until it no longer asks for a wait.
template <typename Call>
std::optional<std::size_t> Socket::complete(short events, const Patience& patience, const Call& call) {
  do {
    ERR_clear_error();
    errno = 0;
    const auto result = call();
    const int cause = errno;
    if (result > 0 || (result == 0 && !session_)) return result;
    if (!session_) {
      if (cause != EAGAIN) throw systemError(cause);
      continue;
    }
    const int error = SSL_get_error(session_.get(), static_cast<int>(result));
    if (error == SSL_ERROR_ZERO_RETURN || (error == SSL_ERROR_SYSCALL && cause == 0)) return 0;
    if (error == SSL_ERROR_SYSCALL) throw systemError(cause);
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
      if (ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_CERTIFICATE_VERIFY_FAILED) {
        throw std::runtime_error(std::string("certificate refused: ") +
                                 X509_verify_cert_error_string(SSL_get_verify_result(session_.get())));
      }
      const char* reason = ERR_reason_error_string(ERR_peek_last_error());
      throw std::runtime_error(reason != nullptr ? reason : "TLS failed");
    }
    events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
  } while (await(descriptor(), events, patience));
  return std::nullopt;
}

void Socket::secure(const Tls& tls, const std::string& name, const Patience& patience) {
  session_.reset(SSL_new(tls.context_.get()), SSL_free);
  SSL* session = session_.get();
  if (session == nullptr || SSL_set_fd(session, descriptor()) != 1 || SSL_set1_host(session, name.c_str()) != 1 ||
      (!isIpAddress(name) && SSL_set_tlsext_host_name(session, name.c_str()) != 1)) {
    throw std::runtime_error("cannot set up TLS for " + name);
  }
  const auto result = complete(POLLIN, patience, [&] { return SSL_connect(session); });
  if (!result) throw patience.exhausted();
  if (*result == 0) throw std::runtime_error("the connection was closed");
}

void Socket::write(std::string_view bytes, const Patience& patience) {
  while (!bytes.empty()) {
    const auto count = complete(POLLOUT, patience, [&]() -> ssize_t {
      return session_ ? SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size()))
                      : ::write(descriptor(), bytes.data(), bytes.size());
    });
    if (!count) throw patience.exhausted();
    if (*count == 0) throw std::runtime_error("the connection was closed");
    bytes.remove_prefix(*count);
  }
}

std::optional<std::size_t> Socket::read(std::span<char> into, const Patience& patience) {
  return complete(POLLIN, patience, [&]() -> ssize_t {
    return session_ ? SSL_read(session_.get(), into.data(), static_cast<int>(into.size()))
                    : ::read(descriptor(), into.data(), into.size());
  });
}

bool Socket::isQuiet() const { return !await(descriptor(), POLLIN, {std::chrono::milliseconds(0)}); }

HostAndPort splitAddress(const std::string& address) {
  const auto colon = address.ends_with(']') ? std::string::npos : address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, colon == std::string::npos ? "" : address.substr(colon + 1)};
}

bool isIpAddress(const std::string& host) {
  in6_addr ignored{};
  return ::inet_pton(AF_INET, host.c_str(), &ignored) == 1 || ::inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

}  // namespace trainyard::http
