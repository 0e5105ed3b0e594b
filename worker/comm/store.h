#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "worker/comm/socket.h"

namespace trainyard::comm {

// A client of the key-value store where ranks meet: torchrun's, or a StoreServer. Calls throw PeerLost.
class Store {
 public:
  Store(const std::string& host, int port, std::chrono::milliseconds timeout);

  void set(const std::string& key, const std::string& value);
  // Waits until someone has set the key.
  std::string get(const std::string& key);
  void waitForEver(const std::string& key);
  // Returns the new total. A key starts at 0.
  std::int64_t add(const std::string& key, std::int64_t amount);

  // This machine's address on the route to the store, which the other ranks can therefore reach too.
  std::string localAddress() const { return socket_.localAddress(); }

 private:
  template <typename ReadReply>
  auto ask(const std::string& request, const std::string& key, Deadline deadline, const ReadReply& readReply);
  void wait(const std::string& key, Deadline deadline);

  std::chrono::milliseconds timeout_;
  Socket socket_;
};

}  // namespace trainyard::comm
