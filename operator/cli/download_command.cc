#include <fcntl.h>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"
#include "operator/cli/job_commands.h"
#include "operator/cli/terminal.h"
#include "operator/kubectl/job_feed.h"
#include "operator/models/delivery.h"
#include "operator/models/registration.h"
#include "worker/transfer/tree.h"
#include "worker/transfer/unpack.h"

namespace trainyard::cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kHoldContainer = "hold";
constexpr int kLongestHoldSeconds = 24 * 3600;  // for a pod whose command was killed

struct OutOfTime {};

// Those of the installation show only in the pods that it has made.
plan::Settings settingsOf(const api::Job& job, const Kubectl& kubectl) {
  plan::Settings settings;
  if (!job.status.resolved.runImage.empty()) settings.runImage = job.status.resolved.runImage;
  const std::string selector =
      std::string("--selector=") + api::kJobNameLabel + "=" + job.name + "," + api::kNodeRankLabel + "=0";
  const json pods = member(json::parse(kubectl.run({"get", "pods", "--output=json", selector})), "items");
  const json spec = member(pods.empty() ? job.spec.podTemplate : pods[0], "spec");
  for (const char* field : {"imagePullSecrets", "securityContext"})
    writeMember(settings.podTemplate["spec"], field, member(spec, field));
  return settings;
}

// It fetches the model as a package's pod would, with the job's credentials, and then waits to be read from.
json holderOf(const api::Job& job, const plan::Settings& settings) {
  const api::Artifacts artifacts = models::artifactsOf(job, settings);
  json pod = models::readerPod(artifacts, "fetch", false, settings);
  json& spec = pod["spec"];
  json holder = models::helperContainer(kHoldContainer, {"hold", api::kModelDir}, artifacts, settings);
  holder["resources"] = spec["containers"][0]["resources"];
  holder["volumeMounts"].push_back(models::deliveryOf(artifacts, "fetch", false, settings).mount);
  json& fetch = spec["containers"][0];
  if (!artifacts.location.uri.empty() && artifacts.location.secretName.empty()) {
    for (const json& variable : job.spec.env) fetch["env"].push_back(variable);
    writeMember(fetch, "envFrom", job.spec.envFrom);
  }
  spec["initContainers"] = std::exchange(spec["containers"], json::array({holder}));
  spec.update({{"restartPolicy", "Never"}, {"activeDeadlineSeconds", kLongestHoldSeconds}});
  pod["metadata"]["generateName"] = job.name + "-download-";
  pod["metadata"]["ownerReferences"].push_back(api::ownerReference(job.identity()));
  return pod;
}

class Holder {
 public:
  Holder(const json& pod, const Kubectl& kubectl) : kubectl_(kubectl), pod_(kubectl.uninterrupted().create(pod)) {}
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  ~Holder() {
    try {
      kubectl_.uninterrupted().run({"delete", "pod", name(), "--wait=false", "--ignore-not-found"});
    } catch (const std::exception&) {  // kubectl has said why, and the pod goes with the job
    }
  }

  void awaitReady(Time deadline, process::Waiter& waiter, std::ostream& errors) {
    const kubectl::Proxy proxy(kubectl_, waiter);
    kubectl::Watch watch(
        proxy, kubectl::podsPath(textAt(pod_, "metadata", "namespace")) + "?fieldSelector=metadata.name%3D" + name(),
        [this](const std::string&, const json& object) {
          if (object.is_null()) throw std::runtime_error("pod " + name() + " was deleted");
          pod_ = object;
        });
    for (std::string told; textAt(pod_, "status", "phase") != "Running"; watch.update(waiter)) {
      const api::Pod pod = api::parsePod(pod_);
      if (pod.ended())
        throw std::runtime_error("cannot read the model: " + printable(pod.exit ? pod.exit->message : pod.verdict));
      const std::string obstacle = pod.unschedulable + pod.obstacle;
      if (!obstacle.empty() && obstacle != std::exchange(told, obstacle))
        errors << "note: pod " << name() << " waits: " << printable(obstacle) << "\n";
      if (process::now() >= deadline) throw OutOfTime();
      if (!watch.listed()) waiter.wakeAt(process::now() + std::chrono::milliseconds(20));
      waiter.wait();
    }
  }

  void sendTo(const fs::path& archive, Time deadline, process::Waiter& waiter) const {
    const transfer::File file(archive, O_WRONLY | O_CREAT | O_EXCL);
    const auto child = kubectl_.start(
        {"exec", name(), "--container", kHoldContainer, "--", "trainyard-run", "model", "send", api::kModelDir},
        {{STDOUT_FILENO, file.descriptor()}});
    for (; !child->exitCode(); waiter.wait()) {
      if (process::now() >= deadline) throw OutOfTime();
    }
    if (child->wait() != 0) throw std::runtime_error("kubectl exec failed");
  }

 private:
  std::string name() const { return textAt(pod_, "metadata", "name"); }

  const Kubectl& kubectl_;
  json pod_;
};

}  // namespace

void requireModel(const api::Job& job, const std::string& orElse) {
  if (job.status.phase != api::Phase::Succeeded) {
    const std::string wayOut = job.status.finished() ? "" : "; wait for it" + orElse;
    throw std::runtime_error("job " + job.name + " has not succeeded" + wayOut + ". Its status: " + job.status.message);
  }
  if (job.status.modelArtifacts.empty()) {
    throw std::runtime_error("job " + job.name + " has kept no model; run it with spec.output");
  }
}

int downloadModel(const DownloadOptions& options, const Kubectl& kubectl, std::ostream& out, std::ostream& errors) {
  const Time deadline = deadlineOf(options.timeout);
  const api::Job job = api::parseJob(kubectl.getJob(options.job));
  requireModel(job);
  const std::string named = options.folder.empty() ? job.name : options.folder;
  const fs::path folder = (fs::weakly_canonical(fs::absolute(named)) / "").parent_path();
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw std::runtime_error(folder.string() + " exists; name a new or an empty folder after the job");
  }
  // The files get their place only once all have come.
  const fs::path beside = fs::exists(folder) ? folder : folder.parent_path();
  transfer::makeFolders(beside);
  process::Waiter waiter;
  const transfer::Temporary archive(beside);
  const transfer::Temporary draft(beside);
  try {
    Holder holder(holderOf(job, settingsOf(job, kubectl)), kubectl);
    holder.awaitReady(deadline, waiter, errors);
    holder.sendTo(archive.path(), deadline, waiter);
  } catch (const OutOfTime&) {
    errors << "The time is up.\n";
    return kTimedOut;
  }
  transfer::makeFolders(draft.path());
  transfer::unpack(archive.path(), draft.path());
  const std::size_t files = transfer::withoutFolders(transfer::walk(draft.path(), transfer::Links::Keep)).size();
  if (files == 0)
    throw std::runtime_error(job.status.modelArtifacts + " is empty; a program saves its model in " + api::kModelDir);
  transfer::makeFolders(folder);
  for (const auto& entry : fs::directory_iterator(draft.path())) fs::rename(entry, folder / entry.path().filename());
  out << "Downloaded " << counted(files, "file") << " to " << named << "\n";
  return 0;
}

}  // namespace trainyard::cli
