#include "operator/api/job.h"

#include <array>
#include <cctype>
#include <cmath>
#include <filesystem>

#include "common/json_fields.h"
#include "operator/api/names.h"
#include "worker/config/config.h"

namespace trainyard::api {

using nlohmann::json;

// In the order of the enum.
constexpr std::array<std::string_view, 5> kDistributions{"None", "Torchrun", "TorchXLA", "MPI", "SMDataParallel"};

std::string_view name(Distribution distribution) { return kDistributions.at(static_cast<std::size_t>(distribution)); }

static std::string mountPathOf(const json& object, const std::string& usual) {
  return (std::filesystem::path(object.value("mountPath", usual)) / "").lexically_normal().parent_path();
}

// The API server stores 1.0 as 1, so a manifest that it has not seen is read in the same way.
static void dropWholeFractions(json& value) {
  if (value.is_structured()) std::for_each(value.begin(), value.end(), dropWholeFractions);
  if (!value.is_number_float()) return;
  const double number = value.get<double>();
  if (number == std::trunc(number) && std::abs(number) < 0x1p63) value = static_cast<std::int64_t>(number);
}

static void from_json(const json& object, Script& script) {
  readMember(object, "entryPoint", script.entryPoint);
  readMember(object, "module", script.module);
  readMember(object, "args", script.args);
  readMember(object, "source", script.source);
}

static void from_json(const json& object, Input& input) {
  readMember(object, "name", input.name);
  object.get_to(input.source);
  input.mountPath = mountPathOf(object, std::string(kInputsDir) + "/" + input.name);
  input.sharded = textAt(object, "distribution") == "ShardedByKey";
  readMember(object, "contentType", input.contentType);
}

static void from_json(const json& object, Output& output) {
  object.get_to(output.target);
  output.archive = object.value("compression", output.target.uri.empty() ? "None" : "Gzip") == "Gzip";
}

static void from_json(const json& object, KeptFolder& folder) {
  readMember(object, "name", folder.name);
  object.get_to(folder.target);
  const std::string usual = folder.name.empty() ? kCheckpointsDir : std::string(kOutputDir) + "/" + folder.name;
  folder.mountPath = mountPathOf(object, usual);
}

static void from_json(const json& object, Scratch& scratch) {
  readMember(object, "size", scratch.size);
  readMember(object, "storageClassName", scratch.storageClassName);
}

static void from_json(const json& object, Framework& framework) {
  readMember(object, "name", framework.name);
  readMember(object, "version", framework.version);
  readMember(object, "pyVersion", framework.pyVersion);
  readMember(object, "transformersVersion", framework.transformersVersion);
  readMember(object, "region", framework.region);
}

static void from_json(const json& object, Compiler& compiler) {
  readMember(object, "enabled", compiler.enabled);
  readMember(object, "debug", compiler.debug);
}

static void from_json(const json& object, Experiment& experiment) {
  readMember(object, "name", experiment.name);
  readMember(object, "trial", experiment.trial);
  readMember(object, "displayName", experiment.displayName);
}

static void from_json(const json& object, Metric& metric) {
  readMember(object, "name", metric.name);
  readMember(object, "regex", metric.regex);
}

static void from_json(const json& object, ModelParallel& parallel) {
  readMember(object, "partitions", parallel.partitions);
  readMember(object, "microbatches", parallel.microbatches);
  parallel.parameters = object;
  dropWholeFractions(parallel.parameters);
}

static void from_json(const json& object, RunPolicy& policy) {
  const auto seconds = [&](const char* key) { return std::chrono::seconds(object.value(key, 0)); };
  readMember(object, "suspend", policy.suspend);
  readMember(object, "maxRestarts", policy.maxRestarts);
  readMember(object, "failOnExitCodes", policy.failOnExitCodes);
  policy.resetRestartsAfter = seconds("resetRestartsAfterSeconds");
  policy.startupTimeout = seconds("startupTimeoutSeconds");
  policy.maxRuntime = seconds("maxRuntimeSeconds");
  policy.hangTimeout = seconds("hangTimeoutSeconds");
  if (object.contains("ttlSecondsAfterFinished")) policy.ttlAfterFinished = seconds("ttlSecondsAfterFinished");
}

static void from_json(const json& object, Scheduling& scheduling) {
  readMember(object, "gang", scheduling.gang);
  readMember(object, "queue", scheduling.queue);
  readMember(object, "topologyKey", scheduling.topologyKey);
}

static Distribution distributionOf(const Spec& spec, const std::string& type) {
  if (const auto* named = std::ranges::find(kDistributions, type); named != kDistributions.end()) {
    return static_cast<Distribution>(named - kDistributions.begin());
  }
  const bool python = spec.script && (!spec.script->module.empty() || spec.script->entryPoint.ends_with(".py"));
  return python || spec.runsWorker() ? Distribution::Torchrun : Distribution::None;
}

static void from_json(const json& object, Spec& spec) {
  readMember(object, "nodes", spec.nodes);
  readMember(object, "instanceType", spec.instanceType);
  spec.resources = member(object, "resources");
  readMember(object, "processesPerNode", spec.processesPerNode);
  readMember(object, "image", spec.image);
  readMember(object, "framework", spec.framework);
  readMember(object, "compiler", spec.compiler);
  readMember(object, "script", spec.script);
  spec.worker = member(object, "worker");
  readMember(object, "command", spec.command);
  spec.distribution = distributionOf(spec, textAt(object, "distribution", "type"));
  spec.nativeLauncher = textAt(object, "distribution", "launcher") == "Native";
  readMember(member(object, "distribution"), "options", spec.launcherOptions);
  readMember(member(object, "distribution"), "modelParallel", spec.modelParallel);
  spec.hyperparameters = member(object, "hyperparameters");
  dropWholeFractions(spec.hyperparameters);
  spec.env = member(object, "env");
  spec.envFrom = member(object, "envFrom");
  readMember(object, "serviceAccountName", spec.serviceAccountName);
  readMember(object, "inputs", spec.inputs);
  readMember(object, "output", spec.output);
  readMember(object, "checkpoints", spec.checkpoints);
  readMember(object, "liveOutputs", spec.liveOutputs);
  readMember(object, "scratch", spec.scratch);
  readMember(object, "experiment", spec.experiment);
  readMember(object, "register", spec.listing);
  readMember(object, "metrics", spec.metrics);
  readMember(object, "runPolicy", spec.runPolicy);
  readMember(object, "scheduling", spec.scheduling);
  spec.podTemplate = member(object, "podTemplate");

  json frozen = object;
  frozen.erase("runPolicy");
  spec.digest = digest(dumpLossy(frozen), 12);
}

std::vector<int> Spec::fatalExitCodes() const {
  std::vector<int> codes = runPolicy.failOnExitCodes;
  if (runsWorker()) codes.push_back(config::kExitDiverged);
  return codes;
}

std::string Input::variable() const {
  std::string variable = "SM_CHANNEL_";
  for (const unsigned char letter : name) variable += static_cast<char>(std::toupper(letter));
  return variable;
}

std::string Spec::checkpointFolder() const { return checkpoints ? checkpoints->mountPath : kCheckpointsDir; }

Job parseJob(const json& object) {
  Job job;
  const json& metadata = member(object, "metadata");
  readMember(metadata, "name", job.name);
  readMember(metadata, "namespace", job.namespaceName);
  readMember(metadata, "uid", job.uid);
  readMember(metadata, "resourceVersion", job.resourceVersion);
  readMember(metadata, "generation", job.generation);
  job.created = parseTime(textAt(metadata, "creationTimestamp")).value_or(Time());
  job.kueueQueue = textAt(metadata, "labels", kKueueQueueLabel);
  job.kueuePriority = textAt(metadata, "labels", kKueuePriorityLabel);
  for (const auto& [key, value] : member(metadata, "labels").items()) {
    if (value.is_string()) job.labels[key] = value.get<std::string>();
  }
  job.deleting = !member(metadata, "deletionTimestamp").is_null();
  readMember(object, "spec", job.spec);
  job.status = parseStatus(member(object, "status"));
  return job;
}

Identity Job::identity() const { return {kKind, name, namespaceName, uid, resourceVersion, generation, deleting}; }

// A manifest that is only rendered has no uid yet.
std::string runName(const Job& job) { return job.name + "-" + (job.uid.empty() ? "00000000" : job.uid.substr(0, 8)); }

Location placeOfRun(const Job& job, const Location& target, const std::string& name) {
  Location place = target;
  if (place.uri.empty()) {
    place.subPath = (std::filesystem::path(place.subPath) / runName(job) / name).lexically_normal();
  } else {
    place.uri += (place.uri.ends_with('/') ? "" : "/") + runName(job) + "/" + name;
  }
  return place;
}

std::string modelArtifacts(const Job& job) {
  if (!job.spec.output) return "";
  const Output& output = *job.spec.output;
  return placeOfRun(job, output.target, output.archive ? "output/model.tar.gz" : "output/model").address();
}

std::map<std::string, std::string> experimentLabels(const Experiment& experiment) {
  std::map<std::string, std::string> labels;
  const std::array texts{experiment.name, experiment.trial, experiment.displayName};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].empty()) labels[kExperimentLabels.at(i)] = labelValue(texts[i]);
  }
  return labels;
}

}  // namespace trainyard::api
