#include "operator/controller/endpoints.h"

namespace trainyard::controller {

using namespace std::chrono_literals;

// Reports that only move the figures are gathered, so that a job's status is written at most this often for them.
constexpr auto kProgressInterval = 1s;
constexpr std::string_view kBearer = "Bearer ";

void Endpoints::handle(const HttpRequest& request, const Reply& reply) {
  if (request.path == "/healthz") return reply(200, "ok\n", 0ms);
  if (request.path != "/readyz" && request.path != protocol::kReportPath) return reply(404, "not found\n", 0ms);
  if (!caches_.synced()) return reply(503, "the operator is still reading the cluster's state\n", 0ms);
  if (request.path == "/readyz") return reply(200, "ok\n", 0ms);

  if (request.method != "POST") return reply(405, "a report is a POST\n", 0ms);
  if (!request.authorization.starts_with(kBearer)) return reply(401, "a report needs a bearer token\n", 0ms);
  const std::string token = request.authorization.substr(kBearer.size());
  if (const auto caller = authenticator_.remembered(token)) return takeReport(*caller, request.body, reply);
  if (!server_.offload([this, token, body = request.body, reply] { authenticate(token, body, reply); })) {
    reply(503, "too many tokens are waiting to be checked\n", 0ms);
  }
}

void Endpoints::authenticate(const std::string& token, const std::string& body, const Reply& reply) {
  try {
    const auto caller = authenticator_.review(token);
    if (!caller)
      return reply(401, std::string("the token is not a pod's, for the audience ") + protocol::kAudience + "\n", 0ms);
    takeReport(*caller, body, reply);
  } catch (const std::exception& error) {
    spdlog::warn("{}", error.what());
    reply(503, "the operator cannot check tokens at the moment; see its log\n", 0ms);
  }
}

void Endpoints::takeReport(const Caller& caller, const std::string& body, const Reply& reply) {
  const auto pod = caches_.pods.store().find(kube::keyOf(caller.namespaceName, caller.pod));
  if (!pod || pod->uid != caller.podUid || pod->ownerUid.empty())
    return reply(403, "the caller is not a pod of a TrainingJob\n", 0ms);
  const JobId id{kube::keyOf(caller.namespaceName, pod->ownerName), pod->ownerUid};
  // The job has been deleted, and its pods are about to be.
  if (const auto job = caches_.jobs.store().find(id.key); !job || job->uid != id.uid) {
    return reply(200, protocol::encode(protocol::Order()), protocol::kLongestPoll);
  }
  Exchange::Heard heard{.podUid = pod->uid, .at = std::chrono::system_clock::now()};
  try {
    heard.report = protocol::decodeReport(body);
  } catch (const std::invalid_argument& error) {
    return reply(400, std::string(error.what()) + "\n", 0ms);
  }
  const auto answer = [reply](const protocol::Order& order, std::chrono::milliseconds delay) {
    reply(200, protocol::encode(order), delay);
  };
  const auto news = exchange_.receive(id, pod->name, std::move(heard), answer);
  if (news != Exchange::News::None) queue_.add(id.key, news == Exchange::News::State ? 0s : kProgressInterval);
}

}  // namespace trainyard::controller
