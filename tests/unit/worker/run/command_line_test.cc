// Both command lines, and the processes that they plan.
#include <gtest/gtest.h>

#include <algorithm>

#include "common/text.h"
#include "worker/run/launch_plan.h"

namespace trainyard::run {
namespace {

Words words(std::string_view text) { return text.empty() ? Words() : split(text, ' '); }

template <typename Parse>
void expectRefusal(const Parse& parse, const std::string& expected) {
  try {
    parse();
    ADD_FAILURE() << "accepted; expected: " << expected;
  } catch (const UsageError& error) {
    EXPECT_NE(std::string(error.what()).find(expected), std::string::npos) << error.what();
  }
}

TEST(LauncherOptions, AreReadAsTorchrunReadsThem) {
  const struct {
    const char* line;
    Environment environment;
    LauncherOptions expected;
  } cases[] = {
      {"a.py --nnodes 2", {}, {.program = {"a.py", "--nnodes", "2"}}},
      {"--nproc-per-node=4 --no-python -- -a --", {}, {.processes = 4, .noPython = true, .program = {"-a", "--"}}},
      {"--nnodes 2:2 --node_rank 1 --master_addr h a",
       {},
       {.nodes = 2, .nodeRank = 1, .masterAddress = "h", .masterPort = 29500, .program = {"a"}}},
      {"--master_port 1 --rdzv_backend static --rdzv_endpoint [::1]:9 a",
       {},
       {.masterAddress = "::1", .masterPort = 9, .program = {"a"}}},
      {"--standalone --max_restarts 0 -m a", {{"PET_MASTER_PORT", "7"}}, {.module = true, .program = {"a"}}},
      {"--nproc_per_node 2 a",
       {{"PET_NPROC_PER_NODE", "gpu"}, {"PET_NO_PYTHON", "1"}, {"PET_MASTER_PORT", "7"}, {"PET_NNODES", ""}},
       {.processes = 2, .masterPort = 7, .noPython = true, .program = {"a"}}},
      {"a", {{kShutdownTimeoutVariable, "5"}}, {.shutdownTimeout = std::chrono::seconds(5), .program = {"a"}}},
  };
  for (const auto& [line, environment, expected] : cases) {
    EXPECT_EQ(parseLauncherOptions(words(line), environment), expected) << line;
  }
}

TEST(LauncherOptions, ARefusalNamesTheFlagAndTheWayOut) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "no program to run"},
      {"--nnodes", "--nnodes needs a value"},
      {"--nnodes 1:4 a", "fixed number of nodes"},
      {"--nproc-per-node gpu a", R"(--nproc-per-node is "gpu"; give a whole number from 1 to 1024)"},
      {"--nnodes 2 --node_rank 2 a", "from 0 to 1"},
      {"--master_port 70000 a", "from 1 to 65535"},
      {"--rdzv_backend c10d a", "only static rendezvous"},
      {"--rdzv_endpoint host a", "give HOST:PORT"},
      {"--max_restarts 3 a", "runPolicy.maxRestarts"},
      {"--log-dir x a", "--log-dir is not supported by the native launcher; remove it, or use torchrun"},
      {"--nnode 2 a", R"(did you mean "--nnodes"?)"},
      {"--no_python=1 a", "takes no value"},
      {"-m --no_python a", "--module needs Python"},
      {"--standalone --nnodes 2 a", "--standalone runs one node"},
  };
  for (const auto& row : cases) expectRefusal([&] { parseLauncherOptions(words(row.first), {}); }, row.second);
  expectRefusal([] { parseLauncherOptions({"a"}, {{"PET_NO_PYTHON", "true"}}); }, R"(PET_NO_PYTHON is "true")");
}

TEST(MasterAddress, IsReplacedOnlyAmongTheLaunchersFlags) {
  // N stays the name; A is the name that becomes the address.
  for (const std::string pattern : {
           "torchrun --nnodes 2 --master_addr A t.py --master_addr N",
           "/bin/torchrun --no-python --master-addr=A -- --master_addr N",
           "neuron_parallel_compile torchrun --rdzv_id N --master_addr A t.py",
           "trainyard-run --master_addr A -m t --master_addr N",
           "python -m torch.distributed.run --master_addr A t.py",
           "torchrun --master_addr other t.py",
           "torchrun -m t --master_addr N",
           "python t.py torchrun --master_addr N",
           "torchrun --master_addr",
       }) {
    std::string before = pattern;
    std::replace(before.begin(), before.end(), 'A', 'N');
    EXPECT_EQ(withMasterAddress(words(before), "N", "A"), words(pattern));
  }
}

const std::string kRequired = "--channel c --master-name m --port 7777 --processes 2 --grace 120 ";

TEST(SupervisorOptions, SplitPairsAtTheFirstEqualsSignAndLeaveTheCommandAlone) {
  const auto options = parseSupervisorOptions(words(kRequired + "--metric a=b=(c) --default-env D= -- x --port -- y"));
  EXPECT_EQ(options.metrics, (std::vector<MetricRule>{{"a", "b=(c)"}}));
  EXPECT_EQ(options.defaultEnvironment, (Environment{{"D", ""}}));
  EXPECT_EQ(options.command, words("x --port -- y"));
  EXPECT_EQ(options.terminationLog, "/dev/termination-log");
}

TEST(SupervisorOptions, ARefusalNamesTheFlag) {
  const std::pair<std::string, const char*> cases[] = {
      {"--port 1 --grace 0 -- x", "needs --channel, --master-name, --processes"},
      {kRequired + "--", "needs a command"},
      {kRequired + "--metric loss -- x", "give NAME=REGEX"},
      {kRequired + "--grace -1 -- x", R"(--grace is "-1")"},
      {kRequired + "--codedir d -- x", R"(did you mean "--code-dir"?)"},
  };
  for (const auto& row : cases) expectRefusal([&] { parseSupervisorOptions(words(row.first)); }, row.second);
}

TEST(LaunchPlan, RanksAreNumberedAcrossNodesAndOnlyDefaultsYieldToTheEnvironment) {
  const LauncherOptions options{.nodes = 3, .processes = 2, .nodeRank = 2, .module = true, .program = {"m"}};
  const auto plan = planRanks(options, {{"RANK", "0"}, {"OMP_NUM_THREADS", "8"}}, {.freePort = 9, .python = "py"});
  ASSERT_EQ(plan.processes.size(), 2);
  const auto& [command, environment, rank] = plan.processes[1];
  EXPECT_EQ(command, words("py -u -m m"));
  EXPECT_EQ(rank, 5);
  const Environment expected{{"RANK", "5"}, {"WORLD_SIZE", "6"}, {"OMP_NUM_THREADS", "8"}, {"MASTER_PORT", "9"}};
  for (const auto& [name, value] : expected) EXPECT_EQ(environment.at(name), value) << name;
  EXPECT_FALSE(environment.contains("TORCHELASTIC_ERROR_FILE"));
}

TEST(LaunchPlan, ACommandIsARankOnlyIfItIsTheNodesOneProcess) {
  EXPECT_EQ(planCommand({"python"}, {}, 3, 1).processes[0].rank, 3);
  EXPECT_EQ(planCommand({"python"}, {}, 3, 2).processes[0].rank, std::nullopt);
  EXPECT_EQ(planCommand({"torchrun"}, {}, 3, 1).processes[0].rank, std::nullopt);
}

TEST(LaunchPlan, AnOrderMustPlaceTheNodeAmongItsPeers) {
  expectRefusal([] { attemptEnvironment({}, {protocol::Action::Run, 1, 1, {"10.0.0.1"}}, {}); }, "has 1 peers");
}

}  // namespace
}  // namespace trainyard::run
