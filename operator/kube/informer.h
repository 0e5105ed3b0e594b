#pragma once

#include <spdlog/spdlog.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <thread>

#include "common/json_fields.h"
#include "operator/kube/store.h"
#include "operator/kube/watcher.h"

namespace trainyard::kube {

inline std::string keyOf(const std::string& namespaceName, const std::string& name) {
  return namespaceName + "/" + name;
}

// Keeps a Store in step with the API server, from construction to destruction.
template <typename T>
class Informer : private WatchSink {
 public:
  struct Options {
    Resource resource;
    // Only objects with this label are seen, and their group is "namespace/<its value>". Without a label each object
    // is its own group.
    std::string groupLabel;
    std::function<T(const nlohmann::json&)> parse;     // an object for which it throws is treated as absent
    std::function<void(const std::string&)> onChange;  // gets the group
  };

  Informer(Client& client, Options options)
      : options_(std::move(options)),
        watcher_(client, options_.resource, options_.groupLabel, *this),
        thread_([this](const std::stop_token& stop) { watcher_.run(stop); }) {}

  bool synced() const { return synced_; }
  const Store<T>& store() const { return store_; }

  // Takes in the answer to one of this process's own requests.
  void remember(const nlohmann::json& object) { store_.remember(key(object), entryOf(object, false)); }

 private:
  static std::string key(const nlohmann::json& object) {
    return keyOf(textAt(object, "metadata", "namespace"), textAt(object, "metadata", "name"));
  }

  static std::uint64_t number(const std::string& version) { return std::strtoull(version.c_str(), nullptr, 10); }

  typename Store<T>::Entry entryOf(const nlohmann::json& object, bool deleted) const {
    const nlohmann::json& metadata = member(object, "metadata");
    const std::string& label = options_.groupLabel;
    typename Store<T>::Entry entry{
        .version = number(textAt(metadata, "resourceVersion")),
        .group = label.empty() ? key(object)
                               : keyOf(textAt(metadata, "namespace"), textAt(metadata, "labels", label.c_str()))};
    try {
      if (!deleted) entry.value = std::make_shared<const T>(options_.parse(object));
    } catch (const std::exception& error) {
      spdlog::error("ignoring {} {}: {}", options_.resource.plural, key(object), error.what());
    }
    return entry;
  }

  void announce(const typename Store<T>::Groups& groups) const {
    for (const auto& group : groups) options_.onChange(group);
  }

  void beginList() override { listed_.clear(); }

  void listed(const nlohmann::json& object) override {
    if (auto entry = entryOf(object, false); entry.value) listed_[key(object)] = std::move(entry);
  }

  void endList(const std::string& version) override {
    announce(store_.replace(std::exchange(listed_, {}), number(version)));
    synced_ = true;
  }

  void changed(const nlohmann::json& object, bool deleted) override {
    announce(store_.observe(key(object), entryOf(object, deleted)));
  }

  const Options options_;
  Store<T> store_;
  typename Store<T>::Entries listed_;  // swapped in whole, so that readers never see half a list
  std::atomic<bool> synced_ = false;
  Watcher watcher_;
  std::jthread thread_;  // last, so that it starts after and ends before the rest
};

}  // namespace trainyard::kube
