#pragma once

#include <map>

#include "operator/lifecycle/lifecycle.h"

namespace trainyard::lifecycle {

// A job with its pods, in virtual time.
struct World {
  explicit World(int nodes = 2, int maxRestarts = 3) {
    job = {
        .name = "bert", .uid = "12345678-abcd", .generation = 1, .spec = {.nodes = nodes, .maxRestarts = maxRestarts}};
    apply(admit(job, {}, {"image", 1}, now));
  }

  Member& node(int rank) { return pods[job.status.members.at(rank)]; }

  void report(int rank, protocol::State state, std::optional<protocol::Failure> failure = {}) {
    node(rank).report = {.attempt = state == protocol::State::Waiting ? 0 : job.status.attempt,
                         .state = state,
                         .failure = std::move(failure)};
    node(rank).heardAt = now;
  }

  void reportAll(protocol::State state) {
    for (int rank = 0; rank < job.spec.nodes; ++rank) report(rank, state);
  }

  void boot(int rank) {
    pod(rank).ip = "10.0.0." + std::to_string(rank);
    pod(rank).node = "node" + std::to_string(rank);
    pod(rank).runningSince = now;
    report(rank, protocol::State::Waiting);
  }

  api::Pod& pod(int rank) { return node(rank).pod.value(); }

  World& run() {
    for (int rank = 0; rank < job.spec.nodes; ++rank) boot(rank);
    step();
    reportAll(protocol::State::Running);
    return *this;
  }

  const Decision& step() {
    Observation seen{.refusal = refusal, .now = now};
    for (const auto& name : job.status.members) {
      seen.members.push_back(pods[name]);
      seen.members.back().name = name;
    }
    for (const auto& [name, member] : pods) {
      if (member.pod && std::ranges::count(job.status.members, name) == 0) seen.strays.push_back(name);
    }
    return apply(decide(job, seen));
  }

  const Decision& apply(Decision decision) {
    last = std::move(decision);
    job.status = last.status;
    for (const auto& name : last.remove) pods.erase(name);
    if (!refusal) {
      for (const int rank : last.create)
        node(rank) = {.pod = api::Pod{.name = job.status.members[rank]}, .heardAt = now};
    }
    return last;
  }

  std::string holding() const {
    std::string types;
    for (const auto& condition : job.status.conditions) types += condition.holds ? condition.type + " " : "";
    return types;
  }

  api::Job job;
  std::map<std::string, Member> pods;
  std::optional<Refusal> refusal;
  Time now = std::chrono::system_clock::from_time_t(1'800'000'000);
  Decision last;
};

}  // namespace trainyard::lifecycle
