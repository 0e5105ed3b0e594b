#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "worker/comm/store.h"
#include "worker/comm/store_server.h"
#include "worker/comm/world.h"

namespace trainyard::comm {

// Where the ranks of one attempt exchange small values. A world of one uses no network. Calls throw PeerLost.
class Rendezvous {
 public:
  explicit Rendezvous(const World& world);

  const World& world() const { return world_; }

  // Each of these waits for what it needs from the other ranks, which must all call it. Use a name once.
  std::string fromRankZero(const std::string& name, const std::string& value);
  void barrier(const std::string& name);
  // How many ranks passed this same value.
  int countEqual(const std::string& name, const std::string& value);

  // Only in a world of several.
  void set(const std::string& key, const std::string& value) { store_.value().set(prefix_ + key, value); }
  std::string get(const std::string& key) { return store_.value().get(prefix_ + key); }
  void waitForEver(const std::string& key) { store_.value().waitForEver(prefix_ + key); }
  // For another thread.
  std::unique_ptr<Rendezvous> connectAgain() const;
  std::string localAddress() const { return store_.value().localAddress(); }

 private:
  Rendezvous(const World& world, std::string prefix);

  World world_;
  std::string prefix_;
  std::optional<StoreServer> server_;
  std::optional<Store> store_;
};

}  // namespace trainyard::comm
