#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "operator/kube/transport.h"

namespace trainyard::kube {

struct Resource {
  const char* root;  // "/api/v1" or "/apis/<group>/<version>"
  const char* plural;

  // Without a name the collection; without a namespace that of all namespaces.
  std::string path(const std::string& namespaceName = "", const std::string& name = "") const;
};

inline constexpr Resource kPods{"/api/v1", "pods"};
inline constexpr Resource kNodes{"/api/v1", "nodes"};
inline constexpr Resource kServices{"/api/v1", "services"};
inline constexpr Resource kSecrets{"/api/v1", "secrets"};
inline constexpr Resource kEvents{"/api/v1", "events"};
inline constexpr Resource kLeases{"/apis/coordination.k8s.io/v1", "leases"};
inline constexpr Resource kTokenReviews{"/apis/authentication.k8s.io/v1", "tokenreviews"};

inline constexpr int kNotFound = 404;
inline constexpr int kConflict = 409;
inline constexpr int kGone = 410;

struct Result {
  int status = 0;         // 0 if no answer came
  nlohmann::json object;  // if ok
  std::string error;      // if not: the API server's words

  bool ok() const { return status / 100 == 2; }

  // The API server has understood the request, and will not have it.
  bool refused() const { return status == 400 || status == 403 || status == 413 || status == 422; }

  // The object. Throws std::runtime_error, saying what was being done, if there is none.
  const nlohmann::json& expect(const std::string& doing) const;
};

// Empties the first managedFields that lie `depth` objects deep, which nobody here reads and which are half of the
// work. What is not JSON gives a discarded value.
nlohmann::json parseLean(std::string_view text, int depth);

Result resultOf(const Response& response);

// After a 429, or a 503 with Retry-After: how long the server wants to be left alone, from a second to five minutes.
std::optional<std::chrono::seconds> pauseAskedBy(const Response& response);

// Safe to use from many threads. A request refused for its credentials is tried once more with fresh ones. One that
// is throttled is sent up to five times, and each pause that the server asks for is kept, the last one too.
class Client {
 public:
  using Sleep = std::function<void(std::chrono::seconds)>;

  explicit Client(
      Transport& transport, Sleep sleep = [](auto pause) { std::this_thread::sleep_for(pause); })
      : transport_(transport), sleep_(std::move(sleep)) {}

  Result get(const std::string& path);
  Result create(const std::string& collection, const nlohmann::json& object);
  Result update(const std::string& path, const nlohmann::json& object);
  Result mergePatch(const std::string& path, const nlohmann::json& patch);
  Result strategicPatch(const std::string& path, const nlohmann::json& patch);
  Result remove(const std::string& path, const nlohmann::json& deleteOptions = nullptr);

  // All at once. Unknown fields are refused rather than dropped.
  std::vector<Result> createAll(const std::string& collection, const std::vector<nlohmann::json>& objects);

  Transport& transport() { return transport_; }

 private:
  Result call(const Request& request);
  std::vector<Result> callAll(const std::vector<Request>& requests);

  Transport& transport_;
  Sleep sleep_;
};

}  // namespace trainyard::kube
