#include "worker/comm/rendezvous.h"

namespace trainyard::comm {

Rendezvous::Rendezvous(const World& world) : world_(world), prefix_("trainyard/" + world.attempt + "/") {
  if (world.size == 1) return;
  if (world.rank == 0 && !world.launcherServesStore) {
    server_.emplace(Socket::listen(world.masterAddress, world.masterPort, after(world.peerTimeout)));
  }
  store_.emplace(world.masterAddress, world.masterPort, world.peerTimeout);
  // A launcher's store outlives the worker, which a script may run several times in one attempt.
  if (world.launcherServesStore) {
    prefix_ += std::to_string(store_->add(prefix_ + "runs/" + std::to_string(world.rank), 1)) + "/";
  }
}

Rendezvous::Rendezvous(const World& world, std::string prefix) : world_(world), prefix_(std::move(prefix)) {
  store_.emplace(world.masterAddress, world.masterPort, world.peerTimeout);
}

std::unique_ptr<Rendezvous> Rendezvous::connectAgain() const {
  return std::unique_ptr<Rendezvous>(new Rendezvous(world_, prefix_));
}

std::string Rendezvous::fromRankZero(const std::string& name, const std::string& value) {
  if (world_.rank != 0) return get(name);
  if (store_) set(name, value);
  return value;
}

void Rendezvous::barrier(const std::string& name) {
  if (!store_) return;
  if (store_->add(prefix_ + name + "/arrived", 1) == world_.size) set(name + "/all-ranks", "");
  get(name + "/all-ranks");
}

int Rendezvous::countEqual(const std::string& name, const std::string& value) {
  if (!store_) return 1;
  const std::string key = prefix_ + name + "/count/" + value;
  store_->add(key, 1);
  barrier(name);
  return static_cast<int>(store_->add(key, 0));
}

}  // namespace trainyard::comm
