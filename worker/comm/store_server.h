#pragma once

#include <atomic>
#include <list>
#include <map>
#include <string>
#include <thread>

#include "worker/comm/socket.h"

namespace trainyard::comm {

// The store that rank 0 serves, from a thread of its own, when no launcher does. Like PyTorch's it has no
// authentication. A client that breaks the protocol is dropped.
class StoreServer {
 public:
  explicit StoreServer(Socket listener);
  // Gives the clients a moment to finish.
  ~StoreServer();

 private:
  struct Client {
    Socket socket;
    std::string received;
    bool validated = false;
  };

  void serve();
  void serveClients();
  bool answerNext(Client& client);

  Socket listener_;
  std::list<Client> clients_;
  std::map<std::string, std::string> values_;
  std::atomic<Deadline> closingTime_ = Deadline::max();
  std::thread thread_;
};

}  // namespace trainyard::comm
