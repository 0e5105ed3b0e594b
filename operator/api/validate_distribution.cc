#include <re2/re2.h>

#include <algorithm>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/validate.h"
#include "operator/api/validate_model_parallel.h"
#include "operator/catalog/instance_types.h"
#include "worker/config/config.h"

namespace trainyard::api {
namespace {

constexpr const char* kType = "spec.distribution.type";
constexpr const char* kLauncher = "spec.distribution.launcher";
constexpr const char* kOptions = "spec.distribution.options";
constexpr const char* kModelParallel = "spec.distribution.modelParallel";

// torchrun takes dashes for underscores, and any start of a flag for the whole.
std::string refuseTorchrunOption(const std::string& option) {
  static const std::vector<std::string> kManaged = split(
      "nnodes nproc_per_node node_rank master_addr master_port standalone rdzv_backend rdzv_endpoint max_restarts",
      ' ');
  std::string flag;
  if (!RE2::PartialMatch(option, "^--([^=]+)", &flag)) return "";
  std::ranges::replace(flag, '-', '_');
  if (std::ranges::none_of(kManaged, [&](const std::string& managed) { return managed.starts_with(flag); })) return "";
  return "Trainyard decides " + option + " itself; use nodes, processesPerNode or runPolicy.maxRestarts";
}

std::string refuseMpirunOption(const std::string& option, bool isLast) {
  if (RE2::FullMatch(option, "--?(H|host|hostfile|machinefile|default-hostfile)")) {
    return "Trainyard decides " + option + " itself; use nodes and processesPerNode";
  }
  if (RE2::FullMatch(option, "plm_(rsh|ssh)_agent|orte_(rsh|fork)_agent")) {
    return "Trainyard sets " + option + " itself, to start and watch the ranks; remove it";
  }
  if (RE2::PartialMatch(option, R"(^--?[\w-]+\s)")) {
    return "\"" + shorten(option, 64) + "\" would reach mpirun as one word; give each word as an item of its own";
  }
  if (option == ":" || option == "--") return option + " would end the options; to run several programs, use command";
  if (isLast && RE2::FullMatch(option, "--?(x|mca|np|n|NCCL_DEBUG)")) return option + " needs a value; add it";
  return "";
}

bool mayHaveGpus(const Spec& spec) {
  const auto* type = catalog::findInstanceType(spec.instanceType);
  if (type != nullptr) return type->accelerator == catalog::Accelerator::Nvidia;
  return (spec.resources.dump() + spec.podTemplate.dump()).find("nvidia.com/gpu") != std::string::npos;
}

void checkType(const Spec& spec, Problems& problems) {
  const std::string type(name(spec.distribution));
  const bool none = spec.distribution == Distribution::None;
  if (spec.runsWorker()) {
    if (spec.distribution == Distribution::Torchrun) return;
    problems.push_back({kType, none ? "with None each pod's worker would train alone; remove it"
                                    : "the worker has a launcher of its own; remove " + type});
  } else if (!spec.script) {
    if (none || spec.distribution == Distribution::MPI) return;
    problems.push_back({kType, "command is run as given; remove " + type + ", or use script"});
  } else if (spec.distribution == Distribution::TorchXLA) {
    if (!spec.script->entryPoint.ends_with(".py")) {
      problems.push_back({"spec.script", "TorchXLA runs only Python scripts; give an entryPoint that ends in .py"});
    }
    // The compiler has reasons of its own for the same.
    if (!spec.compiler && !mayHaveGpus(spec)) {
      problems.push_back({kType, "TorchXLA runs only on NVIDIA GPUs; ask for them in instanceType or resources"});
    }
  }
}

void checkLauncher(const Spec& spec, Problems& problems) {
  if (!spec.nativeLauncher) return;
  if (spec.distribution != Distribution::Torchrun) {
    problems.push_back({kLauncher, "Native takes the place of torchrun, which this job does not use; remove it"});
  } else if (!spec.launcherOptions.empty()) {
    problems.push_back({kLauncher, "Native does not take torchrun's options; remove either"});
  }
}

void checkOptions(const Spec& spec, Problems& problems) {
  const auto& options = spec.launcherOptions;
  if (options.empty()) return;
  if (spec.usesMpi() && !spec.command.empty()) {
    return problems.push_back({kOptions, "command is run as given; put these after its mpirun"});
  }
  if (!spec.script || !(spec.usesMpi() || spec.distribution == Distribution::Torchrun)) {
    return problems.push_back(
        {kOptions, "these are flags for torchrun or mpirun, which this job does not use; remove them"});
  }
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string reason =
        spec.usesMpi() ? refuseMpirunOption(options[i], i + 1 == options.size()) : refuseTorchrunOption(options[i]);
    if (!reason.empty()) problems.push_back({itemPath(kOptions, i), reason});
  }
}

void checkRanks(const Spec& spec, Problems& problems) {
  constexpr int kMaxRanks = 1 << 24;
  const nlohmann::json& ranks = member(spec.hyperparameters, "sagemaker_mpi_num_processes");
  if (spec.distribution != Distribution::MPI || ranks.is_null()) return;
  if (ranks.is_number_integer() && ranks >= 1 && ranks <= kMaxRanks) return;
  problems.push_back({"spec.hyperparameters.sagemaker_mpi_num_processes",
                      "found " + shorten(ranks.dump(), 64) + "; give the number of ranks, or remove it"});
}

void checkModelParallel(const Spec& spec, Problems& problems) {
  const nlohmann::json& parameters = spec.modelParallel->parameters;
  if (spec.runsWorker()) {
    for (const auto& item : parameters.items()) {
      if (item.key() == "partitions" || item.key() == "microbatches") continue;
      problems.push_back({std::string(kModelParallel) + "." + shorten(item.key(), 64),
                          "the worker does not know it; " + suggestion(item.key(), {"partitions", "microbatches"})});
    }
    if (!parameters.contains("partitions")) {
      problems.push_back({std::string(kModelParallel) + ".partitions", "is required for the worker; set it"});
    }
  } else if (!spec.script) {
    problems.push_back({kModelParallel, "command is run as given; remove this, or use script"});
  } else if (spec.distribution != Distribution::MPI && spec.distribution != Distribution::Torchrun) {
    problems.push_back({kModelParallel, "it does not work with " + std::string(name(spec.distribution)) +
                                            "; set distribution.type to MPI or Torchrun"});
  } else {
    std::ranges::copy(validateModelParallel(parameters), std::back_inserter(problems));
  }
}

}  // namespace

Problems validateDistribution(const Spec& spec) {
  Problems problems;
  checkType(spec, problems);
  checkLauncher(spec, problems);
  checkOptions(spec, problems);
  checkRanks(spec, problems);
  if (spec.modelParallel) checkModelParallel(spec, problems);
  return problems;
}

Problems validate(const Job& job, const Resolved& resolved) {
  const Spec& spec = job.spec;
  if (!spec.modelParallel || !spec.runsWorker()) return {};
  const config::Pipeline pipeline{spec.modelParallel->partitions, spec.modelParallel->microbatches};
  Problems problems = config::validate(spec.worker, pipeline, std::int64_t{spec.nodes} * resolved.processesPerNode);
  for (Problem& problem : problems) problem.field.insert(0, "spec.distribution.modelParallel.");
  return problems;
}

}  // namespace trainyard::api
