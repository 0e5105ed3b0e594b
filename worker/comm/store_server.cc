#include "worker/comm/store_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <cstdlib>
#include <vector>

#include "worker/comm/store_wire.h"

namespace trainyard::comm {
namespace {

using namespace std::chrono_literals;
using wire::Query;

constexpr auto kLinger = 2s;
constexpr auto kLongestSend = 5s;
constexpr int kClosingPollMs = 10;
constexpr std::size_t kLargestBacklog = 2 * wire::kLongestString;

}  // namespace

StoreServer::StoreServer(Socket listener) : listener_(std::move(listener)), thread_([this] { serve(); }) {}

StoreServer::~StoreServer() {
  closingTime_ = after(kLinger);
  shutdown(listener_.descriptor(), SHUT_RDWR);  // wakes the thread
  thread_.join();
}

void StoreServer::serve() {
  while (true) {
    const Deadline closingTime = closingTime_;
    const bool closing = closingTime != Deadline::max();
    if (closing && (clients_.empty() || after(0s) > closingTime)) return;

    std::vector<pollfd> watched;
    for (const Client& client : clients_) watched.push_back({.fd = client.socket.descriptor(), .events = POLLIN});
    if (!closing) watched.push_back({.fd = listener_.descriptor(), .events = POLLIN});
    poll(watched.data(), watched.size(), closing ? kClosingPollMs : -1);

    auto events = watched.begin();
    clients_.remove_if([&](Client& client) {
      try {
        if (events++->revents != 0) client.socket.receive(client.received, after(0s));
        return client.received.size() > kLargestBacklog;
      } catch (const std::runtime_error&) {
        return true;
      }
    });
    serveClients();
    while (Socket socket = listener_.accept()) clients_.push_back({std::move(socket)});
  }
}

// Until nothing more can be answered, since one client's request may end another's wait.
void StoreServer::serveClients() {
  for (bool answered = true; answered;) {
    answered = false;
    clients_.remove_if([&](Client& client) {
      try {
        while (answerNext(client)) answered = true;
        return false;
      } catch (const std::runtime_error&) {
        return true;
      }
    });
  }
}

// A request that is incomplete, or that waits for a key, stays where it is and is read again later.
bool StoreServer::answerNext(Client& client) {
  wire::Reader request(client.received);
  const auto query = request.number<Query>();
  if (!request.complete()) return false;
  if (!client.validated && query != Query::Validate) throw wire::Malformed();

  std::string reply;
  switch (query) {
    case Query::Validate:
      client.validated = request.number<std::uint32_t>() == wire::kMagic;
      break;
    case Query::Set: {
      const std::string key = request.string();
      std::string value = request.string();
      if (request.complete()) values_[key] = std::move(value);
      break;
    }
    case Query::Get: {
      const auto found = values_.find(request.string());
      reply = wire::encodeString(found == values_.end() ? "" : found->second);
      break;
    }
    case Query::Add: {
      const std::string key = request.string();
      const auto amount = request.number<std::uint64_t>();
      if (!request.complete()) break;
      const auto total = static_cast<std::int64_t>(amount + std::strtoll(values_[key].c_str(), nullptr, 10));
      values_[key] = std::to_string(total);
      reply = wire::encode(total);
      break;
    }
    case Query::Wait:
      for (auto left = request.number<std::uint64_t>(); left > 0 && request.complete(); --left) {
        if (!values_.contains(request.string())) return false;
      }
      reply = wire::encode<std::uint8_t>(0);
      break;
    default:
      throw wire::Malformed();
  }
  if (!request.complete()) return false;
  client.received.erase(0, client.received.size() - request.unread());
  client.socket.send(reply, after(kLongestSend));
  return true;
}

}  // namespace trainyard::comm
