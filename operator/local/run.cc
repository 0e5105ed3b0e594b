#include "operator/local/run.h"

#include <re2/re2.h>

#include <random>

#include "common/ports.h"
#include "common/text.h"
#include "operator/api/names.h"
#include "operator/lifecycle/lifecycle.h"
#include "operator/local/node.h"
#include "operator/plan/plan.h"
#include "operator/process/private_folder.h"

namespace trainyard::local {
namespace {

std::string randomSecret() {
  std::random_device device;
  std::string secret;
  for (int i = 0; i < 8; ++i) secret += std::to_string(device());
  return secret;
}

class Run {
 public:
  Run(api::Job job, const Machine& machine, const Audience& audience)
      : job_(std::move(job)), machine_(machine), audience_(audience), review_(plan::review(job_, settings_)) {
    job_.created = process::now();
    fs::create_directories(folder_);
    // This path is put into the job's own words, which a shell may read: "rm -r /opt/ml/model" must stay one path.
    if (!RE2::FullMatch(folder_.string(), R"([\pL\pN_./+@-]+)")) {
      fs::create_directory_symlink(folder_, alias_.emplace().path() / "run");
      folder_ = alias_->path() / "run";
    }
  }

  api::Job toItsEnd() {
    while (true) {
      for (auto& [name, node] : nodes_) {
        for (const std::string& line : node.update(waiter_)) audience_.onLine(node.rank(), line);
      }
      if (interrupts_ < 2) decide();
      const bool quiet = std::ranges::all_of(nodes_, [](const auto& entry) { return entry.second.ended(); });
      if (quiet && interrupts_ > 0 && job_.status.phase != api::Phase::Succeeded) throw process::Interrupted{signal_};
      if (quiet && job_.status.finished()) return job_;
      wait();
    }
  }

 private:
  void wait() {
    try {
      waiter_.wait();
    } catch (const process::Interrupted& interrupted) {
      signal_ = interrupted.signal;
      job_.spec.runPolicy.suspend = true;
      if (++interrupts_ == 1) return audience_.onNote("stopping, with time to save; interrupt again to end it at once");
      for (auto& [name, node] : nodes_) node.order({.action = protocol::Action::Exit, .attempt = job_.status.attempt});
    }
  }

  lifecycle::Observation observe() const {
    lifecycle::Observation seen{
        .plan = {review_.problems, review_.resolved}, .now = process::now(), .listeningSince = job_.created};
    for (const std::string& name : job_.status.members) {
      const auto found = nodes_.find(name);
      seen.members.push_back(found == nodes_.end() ? lifecycle::Member{.name = name} : found->second.member(seen.now));
    }
    for (const auto& [name, node] : nodes_) {
      if (!node.gone() && std::ranges::count(job_.status.members, name) == 0)
        seen.strays.push_back(node.member(seen.now));
    }
    return seen;
  }

  void decide() {
    lifecycle::Decision decision = lifecycle::decide(job_, observe());
    if (decision.status != job_.status) waiter_.wakeAt(process::now());
    waiter_.wakeAt(decision.wakeAt.value_or(Time::max()));
    job_.status = decision.status;
    decision.order.secret = secret_;
    for (const int rank : decision.create) create(rank);
    for (const std::string& name : job_.status.members) {
      if (nodes_.contains(name)) nodes_.at(name).order(decision.order);
    }
    for (const lifecycle::PodWrite& write : decision.writes) {
      if (nodes_.contains(write.pod)) nodes_.at(write.pod).remove();
    }
    audience_.onTurn(job_);
  }

  // Once the node's last process has left its folder.
  void create(int rank) {
    const auto busy = [rank](const auto& entry) { return entry.second.rank() == rank && !entry.second.ended(); };
    if (std::ranges::any_of(nodes_, busy)) return;
    const std::string name = job_.status.members[rank];
    const auto pod = plan::pod(job_, settings_, job_.status.resolved, {rank, name, job_.status.group});
    std::vector<std::string> notes;
    if (pod["spec"]["containers"].size() > 1 || job_.spec.podTemplate.contains("/spec/initContainers"_json_pointer)) {
      notes.emplace_back("the other containers of podTemplate do not run");
    }
    nodes_.try_emplace(name, pod, rank, folder_ / rootOf(job_, machine_, rank).filename(), port_, machine_, notes);
    if (nodes_.size() == 1) std::ranges::for_each(notes, audience_.onNote);
    waiter_.wakeAt(process::now());
  }

  api::Job job_;
  const Machine& machine_;
  const Audience& audience_;
  plan::Settings settings_;
  plan::Review review_;
  fs::path folder_ = rootOf(job_, machine_, 0).parent_path();
  std::optional<process::PrivateFolder> alias_;
  int port_ = freePort();
  std::string secret_ = randomSecret();
  process::Waiter waiter_;
  std::map<std::string, Node> nodes_;  // by the name of its pod
  int interrupts_ = 0;
  int signal_ = 0;
};

}  // namespace

api::Job run(api::Job job, const Machine& machine, const Audience& audience) {
  if (job.spec.usesMpi() && job.spec.nodes > 1) {
    throw std::runtime_error("the nodes of an MPI job each need an address of their own; run it with --nodes 1");
  }
  process::allowManyDescriptors();
  return Run(std::move(job), machine, audience).toItsEnd();
}

fs::path rootOf(const api::Job& job, const Machine& machine, int nodeRank) {
  return machine.folder / api::runName(job) / ("node-" + std::to_string(nodeRank));
}

}  // namespace trainyard::local
