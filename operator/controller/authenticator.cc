#include "operator/controller/authenticator.h"

#include <openssl/sha.h>

#include "common/json_fields.h"
#include "common/text.h"
#include "worker/protocol/messages.h"

namespace trainyard::controller {
namespace {

using nlohmann::json;

// A remembered token is of no use once its pod has gone, since each report is also checked against the pod cache.
constexpr std::chrono::minutes kRemembered{10};

std::string digest(const std::string& token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string extra(const json& user, const char* key) {
  const json& values = member(user, "extra", key);
  return values.size() == 1 ? values.at(0).get<std::string>() : "";
}

}  // namespace

std::optional<Caller> Authenticator::remembered(const std::string& token) {
  const std::lock_guard lock(mutex_);
  if (Clock::now() >= forgetAt_) {
    callers_.clear();
    forgetAt_ = Clock::now() + kRemembered;
  }
  const auto found = callers_.find(digest(token));
  return found == callers_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Caller> Authenticator::review(const std::string& token) {
  const json question{{"apiVersion", "authentication.k8s.io/v1"},
                      {"kind", "TokenReview"},
                      {"spec", {{"token", token}, {"audiences", {protocol::kAudience}}}}};
  const json status = member(client_.create(kube::kTokenReviews.path(), question).expect("review a token"), "status");
  const json& audiences = member(status, "audiences");
  const json& user = member(status, "user");
  const auto account = split(textAt(user, "username"), ':');  // system:serviceaccount:<namespace>:<name>
  if (member(status, "authenticated") != true ||
      std::count(audiences.begin(), audiences.end(), protocol::kAudience) == 0 || account.size() != 4 ||
      account[0] != "system" || account[1] != "serviceaccount") {
    return std::nullopt;
  }
  Caller caller{account[2], extra(user, "authentication.kubernetes.io/pod-name"),
                extra(user, "authentication.kubernetes.io/pod-uid")};
  if (caller.podUid.empty()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  callers_[digest(token)] = caller;
  return caller;
}

}  // namespace trainyard::controller
