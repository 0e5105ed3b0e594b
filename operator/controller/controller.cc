#include "operator/controller/controller.h"

#include <malloc.h>

#include "operator/controller/channel.h"
#include "operator/controller/leader.h"
#include "operator/controller/stop_signal.h"
#include "operator/kube/election.h"
#include "operator/kube/fenced_transport.h"
#include "operator/kube/kubeconfig.h"

namespace trainyard::controller {
namespace {

using namespace std::chrono_literals;
using Role = kube::Election::Role;

// Ending instead would put the pod into a back-off that outlasts the trouble.
void keepTrying(const std::function<void()>& action) {
  for (std::string last;; std::this_thread::sleep_for(1s)) {
    try {
      return action();
    } catch (const std::runtime_error& error) {
      if (std::exchange(last, error.what()) != error.what()) spdlog::warn("{}; will keep trying", last);
    }
  }
}

// A standby first, then perhaps the leader. It never steps back: the process ends, and all its threads with it.
class Replica {
 public:
  explicit Replica(const Options& options)
      : options_(options),
        telemetry_(options.metricsPort, options.version, [this] { return leadership(); }),
        transport_(kube::makeHttpTransport(options.kubeconfig.empty()
                                               ? kube::inClusterConnection()
                                               : kube::loadKubeconfig(options.kubeconfig, options.context),
                                           std::bind_front(&Telemetry::countRequest, &telemetry_))),
        election_(*transport_, {options.namespaceName, options.lease, options.replica, 1s * options.leaseSeconds}),
        fenced_(*transport_, [this] { return election_.mayAct(); }),
        client_(fenced_),
        // Any certificate will do for the liveness probe, which must pass while the API server is away.
        server_(options.port, makeAuthority(), protocol::kMaxReportBytes) {}

  [[noreturn]] void run() {
    server_.start([this](const HttpRequest& request, const Reply& reply) { handle(request, reply); });
    kube::Client unfenced(*transport_);  // for the Secret, which the first to start creates
    if (options_.kubeconfig.empty()) {
      keepTrying([&] { openChannel(unfenced); });
    } else {
      openChannel(unfenced);  // a person is watching, who would rather hear of a wrong kubeconfig at once
    }

    deferStopSignal();
    std::jthread starter;  // not this thread, which must keep renewing
    for (auto pause = step(); election_.role() != Role::Deposed; pause = step()) {
      if (election_.role() == Role::Leader && !starter.joinable()) starter = std::jthread([this] { lead(); });
      if (awaitStopSignal(pause)) handOver();
      malloc_trim(0);  // or what a burst of work has freed would stay with the process
    }
    spdlog::critical("Lease {}/{} is no longer this replica's; exiting", options_.namespaceName, options_.lease);
    std::_Exit(1);
  }

 private:
  std::chrono::steady_clock::duration step() {
    const auto noteDeafness = [this](bool deaf) {
      if (Leader* leader = leader_; leader != nullptr && deaf) leader->noteDeafness();
      return deaf;
    };
    const bool wasDeaf = noteDeafness(!election_.mayAct());
    const auto pause = election_.step();
    noteDeafness(wasDeaf);
    return pause;
  }

  // Returns the settings with the address and the authority that pods are to be given.
  plan::Settings openChannel(kube::Client& client) {
    plan::Settings settings = options_.settings;
    const Identity identity = loadIdentity(client, options_.namespaceName, options_.secret);
    settings.operatorAuthority = identity.authority;
    settings.operatorSecret = identity.secret;
    if (settings.operatorAddress.empty())
      settings.operatorAddress = serviceAddress(client, options_.namespaceName, options_.service);
    server_.present(identity.server);
    return settings;
  }

  void lead() {
    plan::Settings settings;
    keepTrying([&] { settings = openChannel(client_); });  // the Secret may have changed while it stood by
    Leader& leader = term_.emplace(client_, server_, telemetry_, settings, options_.namespaces,
                                   [this] { return election_.mayAct(); });
    leader_ = &leader;
    while (!leader.ready()) std::this_thread::sleep_for(10ms);
    spdlog::info("ready; pods report to {}", settings.operatorAddress);
  }

  [[noreturn]] void handOver() {
    election_.resign();
    if (Leader* leader = leader_) leader->settle();
    election_.release();
    std::_Exit(0);
  }

  std::optional<Telemetry::Leadership> leadership() const {
    const Leader* leader = leader_;
    return leader != nullptr && election_.mayAct() ? std::optional(leader->leadership()) : std::nullopt;
  }

  // A standby is ready too, or no rollout would finish.
  bool ready() const {
    if (election_.role() == Role::Standby) return election_.hasSeenLease();
    const Leader* leader = leader_;
    return leader != nullptr && leader->ready();
  }

  void handle(const HttpRequest& request, const Reply& reply) {
    if (request.path == "/healthz") return reply({200, "ok\n"});
    if (request.path == "/readyz")
      return reply(ready() ? HttpResponse{200, "ok\n"} : HttpResponse{503, "still reading the cluster's state\n"});
    if (request.path != protocol::kReportPath) return reply({404, "not found\n"});
    Leader* leader = leader_;
    if (leader == nullptr || !election_.mayAct()) return reply({503, "this replica does not lead\n"});
    leader->handleReport(request, reply);
  }

  const Options& options_;
  std::atomic<Leader*> leader_ = nullptr;  // term_, once other threads may use it
  Telemetry telemetry_;
  const std::unique_ptr<kube::Transport> transport_;
  kube::Election election_;
  kube::FencedTransport fenced_;
  kube::Client client_;
  std::optional<Leader> term_;
  HttpsServer server_;
};

}  // namespace

void run(const Options& options) { Replica(options).run(); }

}  // namespace trainyard::controller
