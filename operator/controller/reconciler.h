#pragma once

#include <map>
#include <mutex>

#include "operator/controller/caches.h"
#include "operator/controller/exchange.h"
#include "operator/lifecycle/lifecycle.h"
#include "operator/plan/settings.h"

namespace trainyard::controller {

// Observes one job, asks the lifecycle what follows, stores the status, and then acts.
class Reconciler {
 public:
  Reconciler(kube::Client& client, Caches& caches, Exchange& exchange, plan::Settings settings);

  // Returns when the job wants to be looked at again. Throws if it should be tried again after a pause.
  // Many threads may call it, each with a different key.
  std::optional<Time> reconcile(const std::string& key);

 private:
  // What is not worth storing, since a new operator finds it out again with one request.
  struct Notes {
    std::string jobUid;
    std::optional<lifecycle::Refusal> refusal;
    Time refusedAt;
    Time nextServiceTry;
  };

  Notes& notesOn(const JobId& id);
  void forget(const std::string& key);

  lifecycle::Decision admit(const api::Job& job) const;
  lifecycle::Observation observe(const api::Job& job, const JobId& id);
  std::optional<api::Pod> livePod(const api::Job& job, const std::string& name);

  bool storeStatus(const api::Job& job, const api::Status& status);
  void ensureService(const api::Job& job, const JobId& id);
  std::optional<lifecycle::Refusal> createPods(const api::Job& job, const lifecycle::Decision& decision);
  bool noteRefusal(const JobId& id, const std::optional<lifecycle::Refusal>& refusal);
  void tendPods(const api::Job& job, const JobId& id, const std::vector<std::string>& remove);
  void record(const api::Job& job, const lifecycle::Event& event);

  kube::Client& client_;
  Caches& caches_;
  Exchange& exchange_;
  const plan::Settings settings_;
  const Time listeningSince_ = std::chrono::system_clock::now();

  std::mutex mutex_;  // guards the map; an entry belongs to the thread that holds its key
  std::map<std::string, Notes> notes_;
};

}  // namespace trainyard::controller
