#include "operator/cli/new_job.h"

#include <re2/re2.h>

#include <random>

#include "common/json_fields.h"
#include "common/text.h"
#include "common/yaml.h"
#include "operator/api/manifest.h"
#include "operator/api/names.h"
#include "operator/cli/terminal.h"
#include "operator/convert/documents.h"
#include "operator/kubectl/job_feed.h"

namespace trainyard::cli {
namespace {

using nlohmann::json;

constexpr std::chrono::seconds kVerdictLimit{3};
constexpr std::size_t kLargestApplied = 255 << 10;  // kubectl keeps a copy in an annotation
constexpr std::size_t kLongestStem = 52;

void printPlanned(const NewJob& planned, const std::string& format, std::ostream& out) {
  if (format == "json") {
    const json both{{"apiVersion", "v1"}, {"kind", "List"}, {"items", {planned.job, planned.code}}};
    return printObject(planned.code.is_null() ? planned.job : both, format, out);
  }
  out << convert::manifestText(planned.job);
  if (!planned.code.is_null()) out << "---\n" << toYaml(planned.code);
}

// Code that `submit` brought goes once the last job that uses it has gone.
void shareCode(const json& job, const Kubectl& kubectl) {
  const std::string name = textAt(job, "spec", "script", "source", "configMapName");
  if (name.empty() || textAt(job, "metadata", "annotations", kCodeAnnotation) != name) return;
  json patch;
  patch["metadata"]["ownerReferences"].push_back(api::ownerReference(api::readIdentity(job, api::kKind)));
  kubectl.run({"patch", "configmap", name, "--patch=" + patch.dump()});
}

json create(const NewJob& planned, const Kubectl& kubectl) {
  // First, since a kubelet is slow to look again for a volume that it has missed.
  if (!planned.code.is_null()) kubectl.create(planned.code);
  json job;
  try {
    job = kubectl.create(planned.job);
  } catch (const std::runtime_error&) {
    if (!planned.code.is_null()) kubectl.run({"delete", "configmap", textAt(planned.code, "metadata", "name")});
    throw;
  }
  shareCode(job, kubectl);
  return job;
}

api::Job awaitVerdict(const json& object, const Kubectl& kubectl, process::Waiter& waiter) {
  const kubectl::Proxy proxy(kubectl, waiter);
  kubectl::JobFeed feed(proxy, object);
  for (const Time deadline = deadlineOf(kVerdictLimit); process::now() < deadline; waiter.wait()) {
    feed.update(waiter);
    if (feed.current()) break;
  }
  return feed.job();
}

void printCreated(const json& object, const std::string& format, std::ostream& out) {
  if (format == "json" || format == "yaml") return printObject(object, format, out);
  out << kubectl::kJobPrefix << textAt(object, "metadata", "name") << (format == "name" ? "" : " created") << std::endl;
}

// However it ends, a job that exists afterwards has been named.
api::Job createAndTell(const NewJob& planned, const std::string& format, const Kubectl& kubectl, std::ostream& out) {
  const std::string name = textAt(planned.job, "metadata", "name");
  if (!kubectl.run({"get", kubectl::kJobs, name, "--ignore-not-found", "--output=name"}).empty()) {
    throw std::runtime_error("job " + name + " already exists; delete it, or choose another --name");
  }
  process::Waiter waiter;
  const json object = create(planned, kubectl.uninterrupted());
  api::Job job;
  try {
    job = awaitVerdict(object, kubectl, waiter);
  } catch (...) {
    printCreated(object, format, out);
    throw;
  }
  if (api::reasonOf(job.status.conditions, "Failed") == "InvalidSpec") {
    kubectl.uninterrupted().run({"delete", kubectl::kJobs, name});  // nothing has run, and the name is free again
    const bool lacksImage = job.status.message.starts_with("spec.framework");
    throw std::runtime_error(printable(job.status.message) + (lacksImage ? ". Or name an image of your own" : ""));
  }
  printCreated(object, format, out);
  out.flush();
  return job;
}

}  // namespace

std::string freshName(const std::string& stem) {
  std::string name = stem;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  static const RE2 kUnfit("[^a-z0-9]+", RE2::Latin1);
  RE2::GlobalReplace(&name, kUnfit, "-");
  name = name.substr(std::min(name.find_first_not_of("-0123456789"), name.size()), kLongestStem);
  name.erase(name.find_last_not_of('-') + 1);
  return (name.empty() ? "job" : name) + "-" + api::digest(std::to_string(std::random_device()()), 5);
}

void applyPatches(const std::vector<std::string>& patches, json& job) {
  for (const std::string& text : patches) {
    std::vector<json> documents;
    try {
      documents = parseYaml(text);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(std::string("--patch: ") + error.what());
    }
    if (documents.size() != 1 || !documents[0].is_object()) {
      throw std::runtime_error("--patch: expected an object such as '{spec: {nodes: 4}}', not " + shorten(text, 60));
    }
    job.merge_patch(documents[0]);
  }
}

int launch(NewJob planned, const NewJobOptions& options, const Kubectl& kubectl, std::ostream& out,
           std::ostream& errors) {
  const Problems problems = api::readManifest(planned.job).problems;
  for (const Problem& problem : problems) errors << "error: " << printable(problem.text()) << "\n";
  if (!problems.empty()) return 1;
  if (options.dryRun) {
    for (json* object : {&planned.job, &planned.code}) {
      if (!object->is_null()) writeMember((*object)["metadata"], "namespace", kubectl.namespaceName);
    }
    printPlanned(planned, options.format, out);
    if (planned.code.dump().size() > kLargestApplied) {
      errors << "note: the code is too large for a client-side apply; use kubectl create, or apply --server-side\n";
    }
    return 0;
  }

  const api::Job job = createAndTell(planned, options.format, kubectl, out);
  const std::string& name = job.name;
  if (options.attach) return attach({name}, kubectl, out, errors);
  if (job.status.phase == api::Phase::New) {
    errors << "warning: no operator has taken it up yet; see " << kubectl.hint("why " + name) << "\n";
  } else if (options.format.empty()) {
    errors << "To watch it: " << kubectl.hint("attach " + name) << "\n";
  }
  return 0;
}

}  // namespace trainyard::cli
