#include <malloc.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "operator/controller/controller.h"
#include "operator/controller/logging.h"
#include "operator/controller/stop_signal.h"
#include "operator/plan/settings_flags.h"

namespace {

// Each training pod keeps a connection.
void allowManyConnections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

std::string checkAddress(const std::string& address) {
  const auto colon = address.rfind(':');
  const bool numeric = address.starts_with('[') || address.find_first_not_of("0123456789.:") == std::string::npos;
  return numeric && colon != std::string::npos && colon + 1 < address.size() ? "" : "expected IP:PORT, not " + address;
}

std::string checkNamespace(const std::string& name) {
  const bool valid =
      !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  return valid ? "" : "expected a namespace's name, not \"" + name + "\"";
}

}  // namespace

int main(int argc, char** argv) {
  using namespace trainyard;
  controller::exitOnStopSignal();
  std::signal(SIGPIPE, SIG_IGN);
  allowManyConnections();
  // An arena for each of its many threads would each keep its own peak.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MXFAST, 0);

  controller::Options options{.version = TRAINYARD_VERSION};
  std::string level = "info";
  std::string format = "text";
  CLI::App app("Turns TrainingJobs into pods, and sees them through.", "trainyard-operator");
  app.set_version_flag("--version", TRAINYARD_VERSION);
  app.add_option("--kubeconfig", options.kubeconfig, "In place of the pod's service account")->envname("KUBECONFIG");
  app.add_option("--context", options.context, "The kubeconfig's context, if not the current one");
  app.add_option("--namespace", options.namespaceName, "Where the operator's Service, Secret and Lease are")
      ->required();
  app.add_option("--secret", options.secret, "The Secret with the operator's CA; made if absent")
      ->capture_default_str();
  app.add_option("--lease", options.lease, "The Lease with which replicas choose a leader")->capture_default_str();
  app.add_option("--lease-seconds", options.leaseSeconds, "How long a standby waits for a leader that has died")
      ->check(CLI::Range(2, 3600))
      ->capture_default_str();
  app.add_option("--replica", options.replica,
                 "A name that no two running operators share. A lease left behind under it is taken at once");
  app.add_option("--namespaces", options.namespaces, "Run only the jobs of these namespaces, as in a,b")
      ->delimiter(',')
      ->check(checkNamespace);
  app.add_option("--port", options.port, "For probes and the pods' reports")
      ->check(CLI::Range(1, 65535))
      ->capture_default_str();
  app.add_option("--metrics-port", options.metricsPort, "For Prometheus, over plain HTTP; 0 serves no metrics")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
  auto* address = app.add_option_group("Address", "How pods reach the operator")->require_option(1);
  address->add_option("--service", options.service, "The Service in front of the operator");
  address->add_option("--advertise", options.settings.operatorAddress, "IP:PORT, for an operator outside the cluster")
      ->check(checkAddress);
  app.add_option("--log-level", level)->check(CLI::IsMember({"debug", "info", "warn", "error"}))->capture_default_str();
  app.add_option("--log-format", format)->check(CLI::IsMember({"text", "json"}))->capture_default_str();
  plan::addSettingsFlags(app, options.settings);

  try {
    app.parse(argc, argv);
    controller::setUpLogging(level, format);
    controller::run(options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    spdlog::critical("{}", error.what());
    return 1;
  }
}
