#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/time.h"

namespace trainyard::kube {

struct Credentials {
  std::string token;
  std::string certificate;  // PEM, as is the key
  std::string key;
  Time expiry = Time::max();
};

// Keeps credentials until they expire or the server rejects them. Safe to use from many threads.
class CredentialCache {
 public:
  // `fetch` throws std::runtime_error if it has none to give, and so does get().
  explicit CredentialCache(std::function<Credentials()> fetch) : fetch_(std::move(fetch)) {}

  Credentials get(Time now = std::chrono::system_clock::now());
  void rejected();

 private:
  std::function<Credentials()> fetch_;
  std::mutex mutex_;
  std::optional<Credentials> current_;
};

// How to reach an API server, and as whom.
struct Connection {
  std::string server;      // a URL
  std::string authority;   // PEM; if empty, the system's authorities
  std::string serverName;  // to expect in its certificate, if not the URL's host
  bool insecure = false;
  std::shared_ptr<CredentialCache> credentials;
};

// A token that someone else rotates. It counts as good for a minute.
Credentials readTokenFile(const std::string& path);

// The pod's service account. Throws std::runtime_error outside a pod.
Connection inClusterConnection();

}  // namespace trainyard::kube
