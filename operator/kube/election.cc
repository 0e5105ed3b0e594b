#include "operator/kube/election.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <random>

#include "common/json_fields.h"
#include "common/time.h"

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using std::chrono::milliseconds;

std::string makeIdentity(const std::string& replica) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::random_device random;
  return fmt::format("{}_{:08x}{:08x}", replica.empty() ? host.data() : replica, random(), random());
}

// For people, and to make each renewal a change. The API server insists on microseconds.
std::string microTime() {
  const Time now = std::chrono::system_clock::now();
  const std::string whole = formatTime(now);
  return fmt::format("{}.{:06}Z", whole.substr(0, whole.size() - 1), now.time_since_epoch() % 1s / 1us);
}

std::string holderOf(const json& lease) { return textAt(lease, "spec", "holderIdentity"); }

std::int64_t numberIn(const json& lease, const char* key, std::int64_t otherwise) {
  readMember(member(lease, "spec"), key, otherwise);
  return otherwise;
}

}  // namespace

Election::Election(Transport& transport, Options options, std::function<Clock::time_point()> now)
    : transport_(transport),
      options_(std::move(options)),
      now_(std::move(now)),
      identity_(makeIdentity(options_.replica)),
      path_(kLeases.path(options_.namespaceName, options_.lease)) {}

Election::Clock::duration Election::step() {
  askedToWait_ = 0s;
  if (role_ == Role::Standby) {
    campaign();
  } else if (role_ == Role::Leader) {
    renew();
  }
  const milliseconds duration = options_.duration;
  const milliseconds look = std::min<milliseconds>(duration / 15, 1s);
  return std::max<milliseconds>(mayAct() ? duration * 2 / 15 : look, askedToWait_);
}

void Election::campaign() {
  const Result found = ask({"GET", path_});
  const bool absent = found.status == kNotFound;
  if (!found.ok() && !absent) return complain(found);
  hasSeenLease_ = true;
  // A lease that has been deleted is remembered, since its holder does not know yet.
  if (!absent && member(found.object, "metadata") != member(lease_, "metadata")) {
    const std::string holder = holderOf(found.object);
    if (!holder.empty() && holder != holderOf(lease_)) spdlog::info("the lease is held by {}", holder);
    lease_ = found.object;
    unchangedSince_ = now_();
  }

  const std::string holder = holderOf(lease_);
  const bool own = holder == identity_ || (!options_.replica.empty() && holder.starts_with(options_.replica + "_"));
  const std::chrono::seconds duration(numberIn(lease_, "leaseDurationSeconds", options_.duration.count()));
  if (!holder.empty() && !own && now_() < unchangedSince_ + duration) return;

  json lease = absent ? json{{"metadata", {{"name", options_.lease}}}} : lease_;
  lease["spec"]["acquireTime"] = microTime();
  lease["spec"]["leaseTransitions"] = numberIn(lease, "leaseTransitions", -1) + 1;
  const Result result = claim(std::move(lease));
  if (result.ok()) {
    spdlog::info("leading as {}", identity_);
    role_ = Role::Leader;
  } else if (result.status != kConflict) {
    complain(result);
  }
}

void Election::renew() {
  Result result = claim(lease_);
  // The change may be a renewal of this process whose answer was lost.
  if (result.status == kConflict) {
    result = ask({"GET", path_});
    if (result.ok() && holderOf(result.object) == identity_) result = claim(result.object);
  }
  if (result.status == kNotFound || (result.ok() && holderOf(result.object) != identity_)) {
    actUntil_ = Clock::time_point::min();
    role_ = Role::Deposed;
  } else if (!result.ok()) {
    complain(result);
  }
}

// The lease's resourceVersion, or its absence, makes this fail if another has been quicker.
Result Election::claim(json lease) {
  lease["spec"]["holderIdentity"] = identity_;
  lease["spec"]["leaseDurationSeconds"] = options_.duration.count();
  lease["spec"]["renewTime"] = microTime();
  const bool exists = lease["metadata"].contains("resourceVersion");
  const Clock::time_point sent = now_();
  Result result = ask({exists ? "PUT" : "POST", exists ? path_ : kLeases.path(options_.namespaceName), lease.dump()});
  if (result.ok()) {
    lease_ = result.object;
    actUntil_ = sent + milliseconds(options_.duration) * 2 / 3;
    if (!std::exchange(complaint_, "").empty()) spdlog::info("the lease can be reached again");
  }
  return result;
}

void Election::release() {
  Result result = ask({"GET", path_});
  if (result.ok() && holderOf(result.object) == identity_) {
    result.object["spec"].erase("holderIdentity");
    result = ask({"PUT", path_, result.object.dump()});
    if (result.ok()) spdlog::info("released the lease");
  }
  if (!result.ok()) complain(result);
}

// Not through Client: a request on a dead connection must be given up while there is time for another.
Result Election::ask(Request request) {
  request.limit = milliseconds(options_.duration) / 3;
  const Response response = transport_.send(request).get();
  askedToWait_ = std::max(askedToWait_, pauseAskedBy(response).value_or(0s));
  return resultOf(response);
}

void Election::complain(const Result& result) {
  if (std::exchange(complaint_, result.error) != result.error)
    spdlog::warn("cannot use Lease {}/{}: {}", options_.namespaceName, options_.lease, result.error);
}

}  // namespace trainyard::kube
