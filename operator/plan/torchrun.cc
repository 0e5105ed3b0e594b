#include "operator/plan/torchrun.h"

#include <algorithm>
#include <set>

#include "common/json_fields.h"
#include "common/text.h"

namespace trainyard::plan {
namespace {

// The long flags of torchrun 1.13 to 2.14, in both spellings.
const std::set<std::string>& longFlags() {
  static const auto kFlags = [] {
    std::set<std::string> flags;
    for (std::string name :
         split("duplicate_stderr_filters duplicate_stdout_filters event_log_handler help local_addr local_ranks_filter "
               "log_dir log_line_prefix_template "
               "logs_specs master_addr master_port max_restarts module monitor_interval nnodes no_python "
               "node_rank nproc_per_node numa_binding print_completion "
               "rdzv_backend rdzv_conf rdzv_endpoint rdzv_id redirects role "
               "run_path shutdown_timeout signals_to_handle standalone start_method tee virtual_local_rank",
               ' ')) {
      flags.insert("--" + name);
      std::ranges::replace(name, '_', '-');
      flags.insert("--" + name);
    }
    return flags;
  }();
  return kFlags;
}

// Python's argparse looks at every word, the program's too, and gives up on one that abbreviates two flags.
bool isAmbiguous(const std::string& argument) {
  if (!argument.starts_with("--") || argument == "--") return false;
  const std::string flag = argument.substr(0, argument.find('='));
  return !longFlags().contains(flag) &&
         std::ranges::count_if(longFlags(), [&](const std::string& known) { return known.starts_with(flag); }) > 1;
}

// The script or module and its arguments, after `--` if torchrun would otherwise trip over one of them.
Words torchrunProgram(const api::Script& script) {
  Words words;
  if (!script.module.empty()) words.emplace_back("-m");
  // argparse also swallows a `--` that comes straight after the program's name.
  const bool swallowed = !script.args.empty() && script.args.front() == "--";
  if (swallowed || std::ranges::any_of(script.args, isAmbiguous)) words.emplace_back("--");
  const std::string prefix = script.entryPoint.starts_with('-') ? "./" : "";
  words.push_back(script.module.empty() ? prefix + script.entryPoint : script.module);
  words.insert(words.end(), script.args.begin(), script.args.end());
  // torchrun reads each word as a Python template, in which ${local_rank} is a number and $$ one dollar sign.
  std::ranges::transform(words, words.begin(), doubleDollars);
  return words;
}

}  // namespace

Words torchrunFlags(const Launch& launch) {
  const api::Spec& spec = launch.job.spec;
  Words flags{"--nnodes", std::to_string(spec.nodes), "--nproc_per_node", std::to_string(launch.processes)};
  if (spec.nodes > 1) {
    flags.insert(flags.end(), {"--master_addr", launch.masterName(), "--master_port", std::to_string(kMasterPort),
                               "--node_rank", std::to_string(launch.nodeRank)});
  }
  flags.insert(flags.end(), spec.launcherOptions.begin(), spec.launcherOptions.end());
  return flags;
}

Words torchrunLine(const Launch& launch, const nlohmann::json& env) {
  const bool precompile = std::any_of(env.begin(), env.end(), [](const nlohmann::json& variable) {
    return textAt(variable, "name") == "RUN_NEURON_PARALLEL_COMPILE" && textAt(variable, "value") == "1";
  });
  Words line{launch.job.spec.nativeLauncher ? kLauncher : "torchrun"};
  if (precompile) line = {"neuron_parallel_compile", "torchrun"};
  append(line, torchrunFlags(launch));
  append(line, torchrunProgram(launch.script));
  return line;
}

}  // namespace trainyard::plan
