#include "operator/controller/reconciler.h"

#include "operator/api/validate.h"
#include "operator/plan/plan.h"

namespace trainyard::controller {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr std::size_t kParallelCreates = 16;

Time now() { return std::chrono::system_clock::now(); }

}  // namespace

Reconciler::Reconciler(kube::Client& client, Caches& caches, Exchange& exchange, plan::Settings settings)
    : client_(client), caches_(caches), exchange_(exchange), settings_(std::move(settings)) {}

std::optional<Time> Reconciler::reconcile(const std::string& key) {
  const auto job = caches_.jobs.store().find(key);
  if (!job || job->deleting) {  // the garbage collector follows the owner references
    forget(key);
    return std::nullopt;
  }
  const JobId id{key, job->uid};
  const auto decision = job->status.phase == api::Phase::New ? admit(*job) : lifecycle::decide(*job, observe(*job, id));

  const bool changed = decision.status != job->status;
  if (changed && !storeStatus(*job, decision.status)) return now() + 100ms;
  exchange_.publish(id, decision.order, decision.status.members);

  const auto refusal = createPods(*job, decision);
  for (const auto& event : decision.events) record(*job, event);
  if (!decision.status.finished()) ensureService(*job, id);
  tendPods(*job, id, decision.remove);

  const bool freshRefusal = noteRefusal(id, refusal);
  if (refusal && !freshRefusal) throw std::runtime_error("cannot create a pod: " + refusal->message);
  return changed || freshRefusal ? now() : decision.wakeAt;
}

Reconciler::Notes& Reconciler::notesOn(const JobId& id) {
  const std::lock_guard lock(mutex_);
  Notes& notes = notes_[id.key];
  if (notes.jobUid != id.uid) notes = {.jobUid = id.uid};
  return notes;
}

void Reconciler::forget(const std::string& key) {
  exchange_.forget(key);
  const std::lock_guard lock(mutex_);
  notes_.erase(key);
}

lifecycle::Decision Reconciler::admit(const api::Job& job) const {
  if (const Problems problems = api::validate(job); !problems.empty())
    return lifecycle::admit(job, problems, {}, now());
  const api::Resolved resolved = plan::resolve(job, settings_);
  return lifecycle::admit(job, api::validate(job, resolved), resolved, now());
}

lifecycle::Observation Reconciler::observe(const api::Job& job, const JobId& id) {
  std::map<std::string, std::shared_ptr<const api::Pod>> pods;
  for (const auto& pod : caches_.pods.store().inGroup(id.key)) {
    if (pod->ownerUid == job.uid) pods[pod->name] = pod;
  }
  const auto reports = exchange_.reports(id);

  lifecycle::Observation seen{.refusal = notesOn(id).refusal, .now = now()};
  for (const auto& name : job.status.members) {
    lifecycle::Member member{.name = name, .heardAt = listeningSince_};
    if (const auto cached = pods.extract(name)) {
      member.pod = *cached.mapped();
    } else if (job.status.phase == api::Phase::Running) {
      member.pod = livePod(job, name);  // a lagging cache must not end an attempt
    }
    if (const auto heard = reports.find(name);
        heard != reports.end() && (!member.pod || member.pod->uid == heard->second.podUid)) {
      member.report = heard->second.report;
      member.heardAt = heard->second.at;
    }
    seen.members.push_back(std::move(member));
  }
  for (const auto& [name, pod] : pods) {
    if (!pod->deletionDeadline) seen.strays.push_back(name);
  }
  return seen;
}

std::optional<api::Pod> Reconciler::livePod(const api::Job& job, const std::string& name) {
  const kube::Result result = client_.get(kube::kPods.path(job.namespaceName, name));
  if (result.status == kube::kNotFound) return std::nullopt;
  const api::Pod pod = api::parsePod(result.expect("read pod " + name));
  return pod.ownerUid == job.uid ? std::optional(pod) : std::nullopt;
}

// False if the job has changed or gone since it was read.
bool Reconciler::storeStatus(const api::Job& job, const api::Status& status) {
  const json metadata{
      {"name", job.name}, {"namespace", job.namespaceName}, {"uid", job.uid}, {"resourceVersion", job.resourceVersion}};
  const kube::Result result =
      client_.update(kJobs.path(job.namespaceName, job.name) + "/status", {{"apiVersion", api::kApiVersion},
                                                                           {"kind", api::kKind},
                                                                           {"metadata", metadata},
                                                                           {"status", api::toJson(status)}});
  if (result.status == kube::kConflict || result.status == kube::kNotFound) return false;
  caches_.jobs.remember(result.expect("write the status"));
  return true;
}

// Training does not depend on the Service, so trouble with it only warns.
void Reconciler::ensureService(const api::Job& job, const JobId& id) {
  Notes& notes = notesOn(id);
  if (caches_.services.store().find(id.key) || now() < notes.nextServiceTry) return;
  const kube::Result result = client_.create(kube::kServices.path(job.namespaceName), plan::service(job));
  if (result.ok()) return caches_.services.remember(result.object);
  const bool refused = result.status / 100 == 4;
  notes.nextServiceTry = now() + (refused ? 10min : 5s);
  if (refused)
    record(job, {true, "NoService", "Training goes on, but the pods' names will not resolve: " + result.error});
}

std::optional<lifecycle::Refusal> Reconciler::createPods(const api::Job& job, const lifecycle::Decision& decision) {
  std::optional<lifecycle::Refusal> refusal;
  for (auto rank = decision.create.begin(); rank != decision.create.end() && !refusal;) {
    std::vector<json> batch;
    for (; rank != decision.create.end() && batch.size() < kParallelCreates; ++rank) {
      batch.push_back(plan::pod(job, settings_, decision.status.resolved, *rank, decision.status.members.at(*rank)));
    }
    for (const auto& result : client_.createAll(kube::kPods.path(job.namespaceName), batch)) {
      if (result.ok()) caches_.pods.remember(result.object);
      if (!result.ok() && !refusal) refusal = {result.error, result.status == 400 || result.status == 422};
    }
  }
  return refusal;
}

// False if it is no news. A webhook's words may differ at each try, and each change of status brings another try.
bool Reconciler::noteRefusal(const JobId& id, const std::optional<lifecycle::Refusal>& refusal) {
  Notes& notes = notesOn(id);
  const bool reworded = refusal && notes.refusal && refusal->invalid == notes.refusal->invalid;
  if (refusal == notes.refusal || (reworded && now() < notes.refusedAt + 30s)) return false;
  notes.refusal = refusal;
  notes.refusedAt = now();
  return true;
}

// Deletes the pods in `remove`, and tells the others if the operator's address or authority has changed.
void Reconciler::tendPods(const api::Job& job, const JobId& id, const std::vector<std::string>& remove) {
  const std::size_t channel = api::channelFingerprint(settings_.operatorAddress, settings_.operatorAuthority);
  for (const auto& pod : caches_.pods.store().inGroup(id.key)) {
    const bool unwanted = std::ranges::count(remove, pod->name) > 0;
    if (pod->ownerUid != job.uid || (!unwanted && (pod->channel == channel || pod->ended()))) continue;
    const std::string path = kube::kPods.path(job.namespaceName, pod->name);
    const kube::Result result =
        unwanted ? client_.remove(path)
                 : client_.mergePatch(path, {{"metadata", {{"annotations", plan::channelAnnotations(settings_)}}}});
    if (result.status == kube::kNotFound) continue;
    const json& answer = result.expect((unwanted ? "delete pod " : "annotate pod ") + pod->name);
    if (!unwanted) caches_.pods.remember(answer);
  }
}

// The status says the same, so an event that is lost is not sent again.
void Reconciler::record(const api::Job& job, const lifecycle::Event& event) {
  spdlog::info("{}/{}: {}: {}", job.namespaceName, job.name, event.reason, event.message);
  const Time time = now();
  const json object{{"apiVersion", "v1"},
                    {"kind", "Event"},
                    {"metadata", {{"name", fmt::format("{}.{:x}", job.name, time.time_since_epoch().count())}}},
                    {"involvedObject",
                     {{"apiVersion", api::kApiVersion},
                      {"kind", api::kKind},
                      {"namespace", job.namespaceName},
                      {"name", job.name},
                      {"uid", job.uid}}},
                    {"type", event.warning ? "Warning" : "Normal"},
                    {"reason", event.reason},
                    {"message", event.message},
                    {"source", {{"component", "trainyard-operator"}}},
                    {"firstTimestamp", formatTime(time)},
                    {"lastTimestamp", formatTime(time)},
                    {"count", 1}};
  if (const auto result = client_.create(kube::kEvents.path(job.namespaceName), object); !result.ok()) {
    spdlog::warn("{}/{}: cannot record an event: {}", job.namespaceName, job.name, result.error);
  }
}

}  // namespace trainyard::controller
