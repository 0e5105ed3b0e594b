#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace trainyard::comm {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline after(std::chrono::milliseconds delay) { return std::chrono::steady_clock::now() + delay; }

// A non-blocking TCP socket. Where a host has addresses of both families IPv4 is used, so that all ranks agree.
class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  // Keeps trying, since the listener may start later and its name may not resolve yet. Throws PeerLost.
  static Socket connect(const std::string& host, int port, Deadline deadline);
  // For peers that know this machine as `host`: on loopback if that is its name, else on every interface.
  static Socket listen(const std::string& host, int port, Deadline deadline);

  // An empty socket if nobody is waiting.
  Socket accept() const;

  // Throws PeerLost.
  void send(std::string_view bytes, Deadline deadline) const;
  // Appends what has arrived, once anything has. False if the deadline came first. Throws PeerLost.
  bool receive(std::string& into, Deadline deadline) const;

  std::string localAddress() const;
  int localPort() const;
  int descriptor() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

}  // namespace trainyard::comm
