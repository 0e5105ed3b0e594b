#include "worker/comm/store.h"

#include "worker/comm/peer_lost.h"
#include "worker/comm/store_wire.h"

namespace trainyard::comm {
namespace {

using wire::encode;
using wire::Query;

// PyTorch's clients put a slash before every key.
std::string encodeKey(const std::string& key) { return wire::encodeString("/" + key); }

}  // namespace

Store::Store(const std::string& host, int port, std::chrono::milliseconds timeout)
    : timeout_(timeout), socket_(Socket::connect(host, port, after(timeout))) {
  // In one write: torchrun's server drops a client whose first five bytes arrive apart.
  socket_.send(encode(Query::Validate) + encode(wire::kMagic), after(timeout_));
}

template <typename ReadReply>
auto Store::ask(const std::string& request, const std::string& key, Deadline deadline, const ReadReply& readReply) {
  socket_.send(request, deadline);
  std::string received;
  while (socket_.receive(received, deadline)) {
    wire::Reader reader(received);
    auto reply = readReply(reader);
    if (reader.complete()) return reply;
  }
  throw PeerLost("waited " + std::to_string(timeout_.count() / 1000) + " s for " + key +
                 "; check that every rank is running");
}

void Store::set(const std::string& key, const std::string& value) {
  socket_.send(encode(Query::Set) + encodeKey(key) + wire::encodeString(value), after(timeout_));
}

void Store::wait(const std::string& key, Deadline deadline) {
  const std::string request = encode(Query::Wait) + encode<std::uint64_t>(1) + encodeKey(key);
  if (ask(request, key, deadline, [](wire::Reader& reply) { return reply.number<std::uint8_t>(); }) != 0) {
    throw wire::Malformed();
  }
}

std::string Store::get(const std::string& key) {
  wait(key, after(timeout_));
  return ask(encode(Query::Get) + encodeKey(key), key, after(timeout_),
             [](wire::Reader& reply) { return reply.string(); });
}

void Store::waitForEver(const std::string& key) { wait(key, after(std::chrono::years(100))); }

std::int64_t Store::add(const std::string& key, std::int64_t amount) {
  return ask(encode(Query::Add) + encodeKey(key) + encode(amount), key, after(timeout_),
             [](wire::Reader& reply) { return reply.number<std::int64_t>(); });
}

}  // namespace trainyard::comm
