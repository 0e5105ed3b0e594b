#include "operator/controller/controller.h"

#include "operator/controller/channel.h"
#include "operator/controller/endpoints.h"
#include "operator/controller/reconciler.h"
#include "operator/kube/kubeconfig.h"

namespace trainyard::controller {
namespace {

using namespace std::chrono_literals;

constexpr int kWorkers = 8;  // they mostly wait for the API server

void work(kube::WorkQueue& queue, Reconciler& reconciler, const std::stop_token& stop) {
  while (const auto key = queue.take(stop)) {
    try {
      if (const auto again = reconciler.reconcile(*key)) {
        queue.add(*key, std::max<Time::duration>(*again - std::chrono::system_clock::now(), 0s));
      }
      queue.done(*key);
    } catch (const std::exception& error) {
      spdlog::warn("{}: {}; trying again in {} ms", *key, error.what(), queue.failed(*key).count());
    }
  }
}

}  // namespace

void run(Options options) {
  const auto transport =
      kube::makeHttpTransport(options.kubeconfig.empty() ? kube::inClusterConnection()
                                                         : kube::loadKubeconfig(options.kubeconfig, options.context));
  kube::Client client(*transport);

  plan::Settings& settings = options.settings;
  const Identity identity = loadIdentity(client, options.namespaceName, options.secret);
  settings.operatorAuthority = identity.authority;
  if (settings.operatorAddress.empty())
    settings.operatorAddress = serviceAddress(client, options.namespaceName, options.service);

  HttpsServer server(options.port, identity.server, protocol::kMaxReportBytes);
  kube::WorkQueue queue;
  Caches caches(client, queue);
  Exchange exchange;
  Endpoints endpoints(server, client, caches, exchange, queue);
  server.start([&](const HttpRequest& request, const Reply& reply) { endpoints.handle(request, reply); });

  while (!caches.synced()) std::this_thread::sleep_for(10ms);
  Reconciler reconciler(client, caches, exchange, settings);
  std::vector<std::jthread> workers(kWorkers);
  for (auto& worker : workers)
    worker = std::jthread([&](const std::stop_token& stop) { work(queue, reconciler, stop); });
  spdlog::info("ready; pods report to {}", settings.operatorAddress);
  for (;;) std::this_thread::sleep_for(24h);
}

}  // namespace trainyard::controller
