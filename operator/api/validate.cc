#include "operator/api/validate.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"
#include "operator/catalog/instance_types.h"
#include "worker/config/config.h"

namespace trainyard::api {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxWorkerConfigBytes = 128 << 10;  // it travels in an annotation, and all share 256 KiB

std::string item(const std::string& list, std::size_t index) { return list + "[" + std::to_string(index) + "]"; }

void checkHardware(const Spec& spec, Problems& problems) {
  const json& limits = member(spec.resources, "limits");
  const json& requests = member(spec.resources, "requests");
  const auto* type = catalog::findInstanceType(spec.instanceType);
  if (!spec.instanceType.empty() && type == nullptr && limits.empty() && requests.empty()) {
    problems.push_back({"spec.instanceType", "unknown instance type \"" + spec.instanceType + "\"; the nearest are " +
                                                 join(catalog::nearestInstanceTypes(spec.instanceType), ", ") +
                                                 ". To use it anyway, say what it has in spec.resources"});
  }
  if (spec.runsWorker() && type != nullptr && type->accelerator == catalog::Accelerator::Neuron) {
    problems.push_back({"spec.instanceType", "the worker runs on NVIDIA GPUs and on CPUs, but " + spec.instanceType +
                                                 " has Neuron devices; choose another type, or use script"});
  }
  std::ranges::copy(validateResources(spec.resources, "spec.resources"), std::back_inserter(problems));
}

// torchrun takes dashes for underscores, and any start of a flag for the whole.
bool setsManagedFlag(const std::string& option) {
  static const std::vector<std::string> kManaged = split(
      "nnodes nproc_per_node node_rank master_addr master_port standalone rdzv_backend rdzv_endpoint max_restarts",
      ' ');
  std::string flag;
  if (!RE2::PartialMatch(option, "^--([^=]+)", &flag)) return false;
  std::ranges::replace(flag, '-', '_');
  return std::ranges::any_of(kManaged, [&](const std::string& managed) { return managed.starts_with(flag); });
}

void checkDistribution(const Spec& spec, Problems& problems) {
  const bool torchrun = spec.distribution == Distribution::Torchrun;
  if (torchrun && !spec.command.empty()) {
    problems.push_back({"spec.distribution.type", "command is run as given; remove Torchrun, or use script"});
  }
  if (!torchrun && spec.runsWorker()) {
    problems.push_back({"spec.distribution.type", "with None each pod's worker would train alone; remove it"});
  }
  if ((!torchrun || spec.runsWorker()) && !spec.launcherOptions.empty()) {
    problems.push_back(
        {"spec.distribution.options", "these are flags for torchrun, which this job does not use; remove them"});
  }
  for (std::size_t i = 0; i < spec.launcherOptions.size(); ++i) {
    if (!setsManagedFlag(spec.launcherOptions[i])) continue;
    problems.push_back(
        {item("spec.distribution.options", i), "Trainyard decides " + spec.launcherOptions[i] +
                                                   " itself; use nodes, processesPerNode or runPolicy.maxRestarts"});
  }
}

void checkProgram(const Spec& spec, Problems& problems) {
  if (!spec.command.empty() && spec.command.front().empty()) {
    problems.push_back({"spec.command[0]", "is empty; name the program to run"});
  }
  for (std::size_t i = 0; i < spec.env.size(); ++i) {
    if (!textAt(spec.env[i], "value").empty() && spec.env[i].contains("valueFrom")) {
      problems.push_back({item("spec.env", i), "set only one of value and valueFrom"});
    }
  }
  for (std::size_t i = 0; i < spec.envFrom.size(); ++i) {
    if (spec.envFrom[i].contains("configMapRef") == spec.envFrom[i].contains("secretRef")) {
      problems.push_back({item("spec.envFrom", i), "set exactly one of configMapRef and secretRef"});
    }
  }
}

void checkWorker(const Spec& spec, Problems& problems) {
  for (const auto& problem : config::validate(spec.worker)) {
    problems.push_back({problem.field.empty() ? "spec.worker" : "spec.worker." + problem.field, problem.message});
  }
  if (spec.worker.dump().size() > kMaxWorkerConfigBytes) {
    problems.push_back({"spec.worker", "is larger than the limit of 128 KiB"});
  }
  const bool hasInput = std::ranges::count(spec.inputs, "training", &Input::name) > 0;
  if (!hasInput && textAt(spec.worker, "dataset", "path").empty()) {
    problems.push_back(
        {"spec.inputs", "the worker has no data; add an input named \"training\", or set worker.dataset.path"});
  }
}

void checkSubPath(const std::optional<Location>& location, const std::string& path, Problems& problems) {
  if (location && RE2::PartialMatch(location->subPath, R"(^/|(^|/)\.\.(/|$))")) {
    problems.push_back({path + ".subPath", "found \"" + location->subPath +
                                               "\", but it must be a folder within the claim: no leading / and no .."});
  }
}

void checkStorage(const Spec& spec, Problems& problems) {
  checkSubPath(spec.output, "spec.output", problems);
  checkSubPath(spec.checkpoints, "spec.checkpoints", problems);
  std::map<std::string, std::string> taken{{kModelDir, "the model"},         {kOutputDataDir, "other output"},
                                           {kCheckpointsDir, "checkpoints"}, {kSharedMemoryDir, "shared memory"},
                                           {kToolsDir, "Trainyard"},         {kChannelDir, "Trainyard"}};
  if (spec.runsWorker()) taken.emplace("/tmp", "the worker's temporary files");
  if (spec.script && spec.script->source) {
    checkSubPath(spec.script->source, "spec.script.source", problems);
    taken.emplace(kCodeDir, "spec.script.source");
  }
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const std::string path = item("spec.inputs", i);
    checkSubPath(spec.inputs[i].source, path, problems);
    const auto folder = (std::filesystem::path(spec.inputs[i].mountPath) / "").lexically_normal().parent_path();
    if (const auto [other, fresh] = taken.emplace(folder, path); !fresh) {
      problems.push_back(
          {path + ".mountPath", folder.string() + " is already used for " + other->second + "; choose another"});
    }
    if (const auto [other, fresh] = taken.emplace(spec.inputs[i].variable(), path); !fresh) {
      problems.push_back(
          {path + ".name", "it differs from that of " + other->second + " only in case; choose another"});
    }
  }
}

void checkMetrics(const Spec& spec, Problems& problems) {
  for (std::size_t i = 0; i < spec.metrics.size(); ++i) {
    const RE2 regex(spec.metrics[i].regex, RE2::Quiet);
    const std::string path = item("spec.metrics", i) + ".regex";
    if (!regex.ok()) {
      problems.push_back({path, "not a valid RE2 expression: " + regex.error()});
    } else if (regex.NumberOfCapturingGroups() == 0) {
      problems.push_back({path, "it has no group; put the value in parentheses, as in loss=(\\S+)"});
    }
  }
}

}  // namespace

Problems validate(const Job& job) {
  const Spec& spec = job.spec;
  Problems problems;
  checkHardware(spec, problems);
  checkDistribution(spec, problems);
  checkProgram(spec, problems);
  if (spec.runsWorker()) checkWorker(spec, problems);
  checkStorage(spec, problems);
  checkMetrics(spec, problems);
  std::ranges::copy(validatePodTemplate(spec.podTemplate, "spec.podTemplate"), std::back_inserter(problems));
  return problems;
}

Problems validate(const Job& job, const Resolved& resolved) {
  const Spec& spec = job.spec;
  if (!spec.modelParallel) return {};
  const config::Pipeline pipeline{spec.modelParallel->partitions, spec.modelParallel->microbatches};
  Problems problems = config::validate(spec.worker, pipeline, std::int64_t{spec.nodes} * resolved.processesPerNode);
  for (Problem& problem : problems) problem.field.insert(0, "spec.distribution.modelParallel.");
  return problems;
}

}  // namespace trainyard::api
