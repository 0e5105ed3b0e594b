#include "operator/kube/credentials.h"

#include <cstdlib>
#include <stdexcept>

#include "common/files.h"
#include "common/text.h"

namespace trainyard::kube {

Credentials CredentialCache::get(Time now) {
  const std::lock_guard lock(mutex_);
  if (!current_ || now >= current_->expiry) current_ = fetch_();
  return *current_;
}

void CredentialCache::rejected() {
  const std::lock_guard lock(mutex_);
  current_.reset();
}

Credentials readTokenFile(const std::string& path) {
  std::string token = readFile(path);
  token.erase(token.find_last_not_of(" \r\n") + 1);
  return {.token = token, .expiry = std::chrono::system_clock::now() + std::chrono::minutes(1)};
}

Connection inClusterConnection() {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) {
    throw std::runtime_error("not in a pod (KUBERNETES_SERVICE_HOST is unset); pass --kubeconfig or set KUBECONFIG");
  }
  const std::string folder = "/var/run/secrets/kubernetes.io/serviceaccount/";
  return {.server = "https://" + hostAndPort(host, port),
          .authority = readFile(folder + "ca.crt"),
          .credentials = std::make_shared<CredentialCache>([folder] { return readTokenFile(folder + "token"); })};
}

}  // namespace trainyard::kube
