#include "operator/controller/report_endpoint.h"

#include "common/http/socket.h"

namespace trainyard::controller {
namespace {

using namespace std::chrono_literals;

// Reports that only move the figures are gathered, so that a job's status is written at most this often for them.
constexpr auto kProgressInterval = 1s;
constexpr std::string_view kBearer = "Bearer ";

HttpResponse badToken() {
  return {401, std::string("a report needs a pod's bearer token for the audience ") + protocol::kAudience + "\n"};
}

HttpResponse noMember() { return {403, "the caller is not a current pod of a TrainingJob\n"}; }

}  // namespace

ReportEndpoint::ReportEndpoint(HttpsServer& server, kube::Client& client, const Caches& caches, Exchange& exchange,
                               kube::WorkQueue& queue, std::function<bool()> mayAct)
    : server_(server),
      authenticator_(client),
      caches_(caches),
      exchange_(exchange),
      queue_(queue),
      mayAct_(std::move(mayAct)),
      reports_(100ms, 30),
      reviews_(500ms, 30) {}

// The cheap checks come first. A pod's own budget comes last, so that nobody else can spend it.
void ReportEndpoint::handle(const HttpRequest& request, const Reply& reply) {
  if (request.method != "POST") return reply({405, "a report is a POST\n"});
  const std::string token =
      request.authorization.starts_with(kBearer) ? request.authorization.substr(kBearer.size()) : "";
  const auto caller = claimedCaller(token);
  if (!caller) return reply(badToken());
  if (!caches_.cover(kube::keyOf(caller->namespaceName, caller->pod)))
    return reply({503, "the operator has not read the caller's namespace\n"});
  if (!jobOf(*caller)) return reply(noMember());
  if (authenticator_.remembers(token, *caller)) {
    takeReport(*caller, request.body, reply);
  } else if (!reviews_.take(request.address)) {
    reply({429, "too many bad tokens have come from this address\n"});
  } else if (!server_.offload([=, this] { authenticate(*caller, token, request, reply); })) {
    reply({503, "too many tokens are waiting to be checked\n"});
  }
}

// Labels and owner references can be copied, so it is the job's status that says who its pods are. The pods of a job
// that has been deleted pass, so that they do not complain while they end.
std::optional<JobId> ReportEndpoint::jobOf(const Caller& caller) const {
  const auto pod = caches_.pods.store().find(kube::keyOf(caller.namespaceName, caller.pod));
  if (!pod || pod->uid != caller.podUid || pod->ownerUid.empty()) return std::nullopt;
  JobId id{kube::keyOf(caller.namespaceName, pod->ownerName), pod->ownerUid};
  const auto job = caches_.jobs.store().find(id.key);
  if (job && job->uid == id.uid && std::ranges::count(job->status.members, pod->name) == 0) return std::nullopt;
  return id;
}

void ReportEndpoint::authenticate(const Caller& caller, const std::string& token, const HttpRequest& request,
                                  const Reply& reply) {
  try {
    if (!authenticator_.remembers(token, caller) && !authenticator_.review(token, caller)) return reply(badToken());
    if (takeReport(caller, request.body, reply)) reviews_.giveBack(request.address);
  } catch (const std::exception& error) {
    spdlog::warn("{}", error.what());
    reply({503, "the operator cannot check tokens at the moment; see its log\n"});
  }
}

// Replies in any case. False if the caller has no turn.
bool ReportEndpoint::takeReport(const Caller& caller, const std::string& body, const Reply& reply) {
  const auto id = jobOf(caller);  // again, since a review takes time
  if (!id || !reports_.take(caller.podUid)) {
    reply(id ? HttpResponse{429, "a pod may send ten reports a second\n", 0ms, caller.podUid} : noMember());
    return false;
  }
  const auto answer = [this, reply, uid = caller.podUid](const protocol::Order& order,
                                                         std::chrono::milliseconds delay) {
    reply({200, protocol::encode(order), delay, uid, mayAct_});
  };
  if (const auto job = caches_.jobs.store().find(id->key); !job || job->uid != id->uid) {
    answer({}, protocol::kLongestPoll);
    return true;
  }
  Exchange::Heard heard{.podUid = caller.podUid, .at = std::chrono::system_clock::now()};
  try {
    heard.report = protocol::decodeReport(body);
  } catch (const std::invalid_argument& error) {
    reply({400, std::string(error.what()) + "\n", 0ms, caller.podUid});
    return true;
  }
  if (!http::isIpAddress(heard.report.address)) heard.report.address.clear();
  const auto news = exchange_.receive(*id, caller.pod, std::move(heard), answer);
  if (news != Exchange::News::None) queue_.add(id->key, news == Exchange::News::State ? 0s : kProgressInterval);
  return true;
}

}  // namespace trainyard::controller
