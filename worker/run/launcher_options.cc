#include "worker/run/launcher_options.h"

#include <algorithm>
#include <cctype>

#include "common/text.h"

namespace trainyard::run {
namespace {

constexpr int kMaxNodes = 100000;
constexpr int kDefaultPort = 29500;

const Words kSupported{"--nnodes",           "--nproc_per_node", "--node_rank", "--master_addr", "--master_port",
                       "--rdzv_backend",     "--rdzv_endpoint",  "--rdzv_id",   "--standalone",  "--max_restarts",
                       "--monitor_interval", "--role",           "--module",    "--no_python",   "--shutdown_timeout"};
const Words kUnsupported{"--rdzv_conf",
                         "--start_method",
                         "--run_path",
                         "--log_dir",
                         "--redirects",
                         "-r",
                         "--tee",
                         "-t",
                         "--local_addr",
                         "--local_ranks_filter",
                         "--logs_specs",
                         "--event_log_handler",
                         "--numa_binding",
                         "--signals_to_handle",
                         "--virtual_local_rank",
                         "--duplicate_stdout_filters",
                         "--duplicate_stderr_filters"};
const Words kSwitches{"--standalone", "--module", "--no_python", "--run_path", "--virtual_local_rank"};

bool contains(const Words& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string canonical(std::string flag) {
  if (flag == "-m") return "--module";
  if (flag.starts_with("--")) std::replace(flag.begin() + 2, flag.end(), '-', '_');
  return flag;
}

struct Setting {
  std::string source;  // the flag or variable that gave it, for errors
  std::string value;

  int integer(int least, int most) const { return parseInteger(source, value, least, most); }
  [[noreturn]] void refuse(const std::string& why) const { throw UsageError(source + " is \"" + value + "\"; " + why); }
};

using Settings = std::map<std::string, Setting>;

Settings readDefaults(const Environment& environment) {
  Settings settings;
  const auto take = [&](const std::string& flag, const std::string& variable) {
    const auto found = environment.find(variable);
    if (found != environment.end() && !found->second.empty()) settings[flag] = {variable, found->second};
  };
  take("--shutdown_timeout", kShutdownTimeoutVariable);
  for (const auto& flag : kSupported) {
    std::string variable = "PET_" + flag.substr(2);
    for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
    take(flag, variable);
  }
  return settings;
}

void readFlags(FlagReader& reader, Settings& settings) {
  while (const auto typed = reader.next()) {
    const std::string flag = canonical(*typed);
    if (contains(kUnsupported, flag)) {
      throw UsageError(*typed + " is not supported by the native launcher; remove it, or use torchrun");
    }
    if (!contains(kSupported, flag)) throw UsageError("unknown flag " + *typed + "; " + suggestion(flag, kSupported));
    const bool isSwitch = contains(kSwitches, flag);
    if (isSwitch && reader.hasAttachedValue()) throw UsageError(*typed + " takes no value");
    settings[flag] = {*typed, isSwitch ? "1" : reader.value()};
  }
}

int readNodes(const Setting& setting) {
  const Words range = split(setting.value, ':');
  if (range.size() > 2 || range.front() != range.back()) {
    setting.refuse("the native launcher runs a fixed number of nodes, so give one number, or use torchrun");
  }
  return parseInteger(setting.source, range.front(), 1, kMaxNodes);
}

void readEndpoint(const Setting& setting, LauncherOptions& options) {
  const auto colon = setting.value.rfind(':');
  if (colon == std::string::npos || colon == 0) setting.refuse("give HOST:PORT");
  std::string host = setting.value.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  options.masterAddress = host;
  options.masterPort = parseInteger("the port of " + setting.source, setting.value.substr(colon + 1), 1, kMaxPort);
}

// Where the flags of torchrun or trainyard-run start; past the end if `command` runs neither.
std::size_t firstLauncherFlag(const Words& command) {
  if (command.size() > 2 && command[1] == "-m" && command[2] == "torch.distributed.run") return 3;
  const std::size_t launcher = command.size() > 1 && baseName(command[0]) == "neuron_parallel_compile" ? 1 : 0;
  const std::string_view name = command.empty() ? "" : baseName(command[launcher]);
  return name == "torchrun" || name == "trainyard-run" ? launcher + 1 : command.size();
}

}  // namespace

LauncherOptions parseLauncherOptions(const Words& words, const Environment& environment) {
  Settings settings = readDefaults(environment);
  FlagReader reader(words);
  readFlags(reader, settings);
  const auto given = [&](const char* flag) {
    const auto found = settings.find(flag);
    return found == settings.end() ? nullptr : &found->second;
  };
  const auto isOn = [&](const char* flag) { return given(flag) != nullptr && given(flag)->integer(0, 1) == 1; };

  LauncherOptions options;
  if (const auto* s = given("--nnodes")) options.nodes = readNodes(*s);
  if (const auto* s = given("--nproc_per_node")) options.processes = s->integer(1, kMaxProcesses);
  if (const auto* s = given("--node_rank")) options.nodeRank = s->integer(0, options.nodes - 1);
  if (const auto* s = given("--rdzv_id")) options.runId = s->value;
  if (const auto* s = given("--role")) options.role = s->value;
  if (const auto* s = given("--shutdown_timeout")) {
    options.shutdownTimeout = std::chrono::seconds(s->integer(0, kMaxGraceSeconds));
  }
  if (const auto* s = given("--rdzv_backend"); s && s->value != "static") {
    s->refuse("the native launcher has only static rendezvous, so give --master_addr and --node_rank, or use torchrun");
  }
  if (const auto* s = given("--max_restarts"); s && s->value != "0") {
    s->refuse("the native launcher restarts nothing itself; in a TrainingJob, set runPolicy.maxRestarts");
  }

  if (isOn("--standalone")) {
    if (options.nodes > 1) throw UsageError("--standalone runs one node; remove it or --nnodes");
  } else {
    if (options.nodes > 1) options.masterPort = kDefaultPort;
    if (const auto* s = given("--master_addr")) options.masterAddress = s->value;
    if (const auto* s = given("--master_port")) options.masterPort = s->integer(1, kMaxPort);
    if (const auto* s = given("--rdzv_endpoint"); s && !s->value.empty()) readEndpoint(*s, options);
  }

  options.module = isOn("--module");
  options.noPython = isOn("--no_python");
  if (options.module && options.noPython) throw UsageError("--module needs Python; remove it or --no_python");
  options.program = reader.rest();
  if (options.program.empty()) throw UsageError("no program to run; name one after the flags, or see --help");
  return options;
}

Words withMasterAddress(Words command, const std::string& name, const std::string& address) {
  FlagReader reader(command, firstLauncherFlag(command));
  try {
    while (const auto typed = reader.next()) {
      const std::string flag = canonical(*typed);
      if (contains(kSwitches, flag)) continue;
      if (reader.value() == name && flag == "--master_addr") {
        command[reader.position()] = reader.hasAttachedValue() ? *typed + "=" + address : address;
      }
    }
  } catch (const UsageError&) {
    // A flag without its value: the launcher itself will say so.
  }
  return command;
}

}  // namespace trainyard::run
