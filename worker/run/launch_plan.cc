#include "worker/run/launch_plan.h"

#include <re2/re2.h>

#include <algorithm>

#include "common/text.h"
#include "worker/mpi/link.h"

namespace trainyard::run {
namespace {

using std::to_string;

// As torchrun, which reads each word as a Python template.
std::string withLocalRank(std::string_view word, int localRank) {
  static const RE2 kMacro(R"((?s)(.*?)\$(\$|\{local_rank\}|local_rank\b))", RE2::Latin1);
  re2::StringPiece rest(word.data(), word.size());
  std::string result;
  for (std::string before, name; RE2::Consume(&rest, kMacro, &before, &name);)
    result += before + (name == "$" ? name : to_string(localRank));
  return result.append(rest.data(), rest.size());
}

Words rankCommand(const LauncherOptions& options, const Environment& environment, const Host& host, int localRank) {
  Words command;
  if (!options.noPython) {
    const auto chosen = environment.find("PYTHON_EXEC");
    command = {chosen == environment.end() ? host.python : chosen->second, "-u"};
    if (options.module) command.emplace_back("-m");
  }
  for (const auto& word : options.program) command.push_back(withLocalRank(word, localRank));
  return command;
}

}  // namespace

LaunchPlan planRanks(const LauncherOptions& options, const Environment& environment, const Host& host) {
  LaunchPlan plan{.firstRank = options.nodeRank * options.processes, .ranks = options.processes, .native = true};
  const std::string worldSize = to_string(options.nodes * options.processes);
  for (int local = 0; local < options.processes; ++local) {
    const int rank = plan.firstRank + local;
    Environment variables{{"RANK", to_string(rank)},
                          {"WORLD_SIZE", worldSize},
                          {"LOCAL_RANK", to_string(local)},
                          {"LOCAL_WORLD_SIZE", to_string(options.processes)},
                          {"GROUP_RANK", to_string(options.nodeRank)},
                          {"GROUP_WORLD_SIZE", to_string(options.nodes)},
                          {"ROLE_NAME", options.role},
                          {"ROLE_RANK", to_string(rank)},
                          {"ROLE_WORLD_SIZE", worldSize},
                          {"MASTER_ADDR", options.masterAddress},
                          {"MASTER_PORT", to_string(options.masterPort.value_or(host.freePort))},
                          {"TORCHELASTIC_RUN_ID", options.runId},
                          {"TORCHELASTIC_RESTART_COUNT", "0"},
                          {"TORCHELASTIC_MAX_RESTARTS", "0"},
                          {"TORCHELASTIC_USE_AGENT_STORE", "False"}};
    if (!host.errorDirectory.empty()) {
      variables["TORCHELASTIC_ERROR_FILE"] = host.errorDirectory + "/" + to_string(local) + "/error.json";
    }
    // Inserting never overwrites: the above win over inherited variables, which win over the defaults below.
    variables.insert(environment.begin(), environment.end());
    variables.emplace("TORCH_NCCL_ASYNC_ERROR_HANDLING", "1");
    if (options.processes > 1) variables.emplace("OMP_NUM_THREADS", "1");
    plan.processes.push_back({rankCommand(options, environment, host, local), std::move(variables), rank});
  }
  return plan;
}

Environment attemptEnvironment(const SupervisorOptions& options, const protocol::Order& order,
                               Environment environment) {
  if (order.nodeRank < 0 || static_cast<std::size_t>(order.nodeRank) >= order.peers.size()) {
    throw UsageError("the operator's order names node " + to_string(order.nodeRank) + " but has " +
                     to_string(order.peers.size()) + " peers");
  }
  const auto set = [&](const std::string& name, const std::string& value) {
    const auto& kept = options.keptVariables;
    if (std::find(kept.begin(), kept.end(), name) == kept.end()) environment[name] = value;
  };
  const Environment group{{"MASTER_ADDR", order.peers.front()},
                          {"MASTER_PORT", to_string(options.port)},
                          {"NNODES", to_string(order.peers.size())},
                          {"NODE_RANK", to_string(order.nodeRank)},
                          {"NPROC_PER_NODE", to_string(options.processes)}};
  for (const auto& [name, value] : group) {
    set(name, value);
    set("PET_" + name, value);
  }
  set("TRAINYARD_ATTEMPT", to_string(order.attempt));
  if (options.setup.distribution == "MPI" || options.setup.distribution == "SMDataParallel") {
    environment[mpi::kSecretVariable] = order.secret;
    environment[mpi::kPeersVariable] = join(order.peers, ",");
  }
  environment.insert(options.defaultEnvironment.begin(), options.defaultEnvironment.end());
  environment.emplace("PYTHONUNBUFFERED", "1");
  // For a launcher that ends up passing SIGTERM on itself.
  environment.emplace(kShutdownTimeoutVariable, to_string(options.grace.count()));
  return environment;
}

LaunchPlan planCommand(const Words& command, const Environment& environment, int nodeRank, int processes) {
  const bool torchrun = baseName(command.front()) == "torchrun";
  const bool underMpi = environment.contains(mpi::kPeersVariable);
  const auto rank = processes == 1 && !torchrun && !underMpi ? std::optional(nodeRank) : std::nullopt;
  return {.processes = {{command, environment, rank}},
          .firstRank = nodeRank * processes,
          .ranks = processes,
          .torchrun = torchrun,
          .mpi = underMpi};
}

}  // namespace trainyard::run
