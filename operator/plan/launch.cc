#include "operator/plan/launch.h"

#include <algorithm>
#include <set>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"
#include "operator/plan/runners.h"
#include "worker/protocol/messages.h"

namespace trainyard::plan {
namespace {

using nlohmann::json;

// What the worker prints, as metrics. A job's own metric of the same name wins.
const std::vector<api::Metric> kWorkerMetrics{{"epoch", R"(^train epoch=(\d+))"},
                                              {"step", R"(^train .*\bstep=(\d+))"},
                                              {"totalSteps", R"(^train .*\bstep=\d+/(\d+))"},
                                              {"loss", R"(^train .*\bloss=(\S+))"},
                                              {"accuracy", R"(^eval .*\baccuracy=(\S+))"},
                                              {"f1", R"(^eval .* f1=(\S+))"},
                                              {"perplexity", R"(^eval .*\bperplexity=(\S+))"},
                                              {"eval_loss", R"(^eval .*\beval_loss=(\S+))"},
                                              {"test_accuracy", R"(^Test accuracy (\S+))"}};

bool setAtEachAttempt(const std::string& variable) {
  static const std::set<std::string> kNames{"MASTER_ADDR", "MASTER_PORT", "NNODES", "NODE_RANK", "NPROC_PER_NODE"};
  return kNames.contains(variable.starts_with("PET_") ? variable.substr(4) : variable) ||
         variable == "TRAINYARD_ATTEMPT";
}

}  // namespace

std::vector<api::Metric> metricsOf(const api::Spec& spec) {
  std::vector<api::Metric> metrics = spec.metrics;
  for (const auto& metric : kWorkerMetrics) {
    if (spec.runsWorker() && std::ranges::count(metrics, metric.name, &api::Metric::name) == 0)
      metrics.push_back(metric);
  }
  return metrics;
}

std::string Launch::masterName() const { return api::hostName(job.name, 0) + "." + job.name; }

void setLaunch(json& trainer, const Launch& launch) {
  Words args{"supervise",
             "--channel",
             api::kChannelDir,
             "--master-name",
             launch.masterName(),
             "--port",
             std::to_string(kMasterPort),
             "--processes",
             std::to_string(launch.processes),
             "--grace",
             std::to_string(launch.graceSeconds)};
  if (!launch.job.spec.runsWorker()) append(args, {"--code-dir", api::kCodeDir});
  if (launch.setup.sageMaker || launch.setup.transfers()) {
    append(args, {"--setup", std::string(api::kChannelDir) + "/" + protocol::kSetupFile});
  }
  if (!launch.logTail) args.emplace_back("--no-log-tail");
  for (const auto& metric : metricsOf(launch.job.spec)) append(args, {"--metric", metric.name + "=" + metric.regex});

  const json userEnv = member(trainer, "env");
  Variables defaults = distributionVariables(launch);
  defaults.insert(launch.defaults.begin(), launch.defaults.end());
  for (const json& variable : userEnv) {
    const std::string name = textAt(variable, "name");
    defaults.erase(name);
    if (setAtEachAttempt(name)) append(args, {"--keep-env", name});
  }
  json env = json::array();
  for (const auto& [name, value] : defaults) {
    // On a container env beats envFrom, so with envFrom the defaults wait until the supervisor sees what is unset.
    if (trainer.contains("envFrom")) {
      append(args, {"--default-env", std::string(name).append("=").append(value)});
    } else {
      env.push_back({{"name", name}, {"value", doubleDollars(value)}});
    }
  }
  env.push_back({{"name", protocol::kAddressVariable}, {"valueFrom", {{"fieldRef", {{"fieldPath", "status.podIP"}}}}}});
  for (const json& variable : userEnv) env.push_back(variable);  // last, so that theirs can refer to ours
  trainer["env"] = env;

  args.emplace_back("--");
  append(args, commandLine(launch, userEnv));
  // The kubelet would expand $(NAME), and reads $$ as one dollar sign.
  std::ranges::transform(args, args.begin(), doubleDollars);
  trainer["command"] = Words{launch.supervisor};
  trainer["args"] = args;
}

}  // namespace trainyard::plan
