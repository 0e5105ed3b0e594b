#include "tests/unit/operator/lifecycle/world.h"

namespace trainyard::lifecycle {
namespace {

TEST(Lifecycle, AnInvalidJobFailsBeforeAnyPod) {
  const Decision decision = decide({.spec = {.nodes = 2}}, {.plan = {.problems = {{"spec.x", "is wrong"}}}});
  EXPECT_EQ(decision.status.phase, Phase::Failed);
  EXPECT_EQ(decision.status.message, "spec.x: is wrong");
  EXPECT_EQ(decision.status.conditions.back().reason, "InvalidSpec");
  EXPECT_THAT(decision.create, IsEmpty());
}

TEST(Lifecycle, NobodyStartsUntilAllAreReady) {
  World world;
  EXPECT_THAT(world.last.create, ElementsAre(0, 1));
  world.boot(1);
  EXPECT_EQ(world.step().order.action, Action::Wait);
  EXPECT_EQ(world.job.status.message, "Starting: 1 of 2 pods ready");
  EXPECT_EQ(world.holding(), "Reconciling ");
  world.boot(0);
  EXPECT_EQ(world.step().order.action, Action::Run);
  EXPECT_THAT(world.last.order.peers, ElementsAre("10.0.0.0", "10.0.0.1"));
  EXPECT_EQ(world.holding(), "Ready ");
}

TEST(Lifecycle, APodsOwnWordOnItsAddressServesUntilItsKubeletsComes) {
  World world;
  for (int rank = 0; rank < 2; ++rank) world.boot(rank);
  world.node(0).report->address = std::exchange(world.pod(0).ip, "");
  EXPECT_THAT(world.step().order.peers, ElementsAre("10.0.0.0", "10.0.0.1"));
  world.node(0).report.reset();  // as for a new operator
  EXPECT_EQ(world.step().order.action, Action::Wait);
  world.pod(0).ip = "10.0.0.0";
  EXPECT_THAT(world.step().order.peers, ElementsAre("10.0.0.0", "10.0.0.1"));
}

TEST(Lifecycle, AWaitingJobSaysWhatFor) {
  World world;
  world.pod(1) = {.needs = "a node with 8 nvidia.com/gpu", .unschedulable = "0/2 nodes are available"};
  EXPECT_EQ(world.step().status.message,
            "Waiting for a node with 8 nvidia.com/gpu, for 1 of 2 pods: 0/2 nodes are available");
  EXPECT_EQ(world.last.events.size(), 1U);
  EXPECT_THAT(world.step().events, IsEmpty());
  world.pod(0).obstacle = "ErrImagePull: not found";
  EXPECT_THAT(world.step().status.message, HasSubstr("cannot start: ErrImagePull: not found"));
}

TEST(Lifecycle, APodThatIsSlowToStartIsNamed) {
  World world(1);
  world.pod(0).scheduledAt = world.now;
  world.node(0).node = api::Node();
  EXPECT_EQ(world.step().status.message, "Starting: 0 of 1 pod ready");
  world.now = world.last.wakeAt.value_or(world.now);
  EXPECT_THAT(world.step().status.message, HasSubstr("still waiting for its image, a volume or an init container"));
}

TEST(Lifecycle, AQuotaIsWaitedForButAnInvalidPodFailsTheJob) {
  World world;
  world.node(1) = {};
  world.refusal = {"exceeded quota", Refusal::Kind::Quota, world.now};
  EXPECT_EQ(world.step().status.message, "Cannot create a pod: exceeded quota");
  EXPECT_THAT(world.last.create, ElementsAre(1));
  world.refusal = {"unknown field", Refusal::Kind::Invalid};
  EXPECT_EQ(world.step().status.phase, Phase::Failed);
  EXPECT_THAT(world.written(), ElementsAre(world.job.status.members[0]));
}

TEST(Lifecycle, SilenceIsMentionedButFailsNothing) {
  World world;
  world.run().step();
  world.now = world.last.wakeAt.value_or(world.now);
  EXPECT_THAT(world.step().status.message, HasSubstr("is not reaching the operator"));
  world.now += 24h;
  EXPECT_EQ(world.step().order.action, Action::Run);
}

TEST(Lifecycle, AnOperatorThatHasHeardNothingYetChangesNothing) {
  World world;
  world.run().report(0, State::Running);
  world.node(0).report = {
      .attempt = 1, .state = State::Running, .progress = {1, 10, 700, 40}, .metrics = {{"loss", "0.4"}}};
  const api::Status before = world.step().status;
  EXPECT_EQ(before.progress.summary, "10/700 (40s left)");
  world.now += 1h;
  for (int rank : {0, 1}) world.node(rank) = {.pod = world.pod(rank), .heardAt = world.now, .node = api::Node()};
  EXPECT_TRUE(world.step().status == before);
}

TEST(Lifecycle, AllStopBeforeAnyRestartsAndThePeerIsNotBlamed) {
  World world;
  const auto pods = world.run().job.status.members;
  world.report(0, State::Stopped, kLostPeer);
  EXPECT_EQ(world.step().order, (protocol::Order{.action = Action::Stop, .attempt = 1}));
  world.report(1, State::Stopping, kCrash);
  EXPECT_EQ(world.step().status.attempt, 1);
  world.report(1, State::Stopped, kCrash);
  EXPECT_EQ(world.step().status.phase, Phase::Restarting);
  EXPECT_EQ(world.job.status.restarts, 1);
  EXPECT_EQ(world.job.status.failures.at(0).rank, 1);
  EXPECT_EQ(world.step().order.action, Action::Run);
  EXPECT_EQ(world.last.order.attempt, 2);
  EXPECT_EQ(world.job.status.members, pods);
}

TEST(Lifecycle, AmongEqualCausesTheOldestIsBlamed) {
  World world;
  world.run().report(0, State::Stopped, protocol::Failure{.rank = 0, .age = 1s});
  world.now += 2s;
  world.report(1, State::Stopped, protocol::Failure{.rank = 1, .age = 4s});
  EXPECT_EQ(world.step().status.failures.at(0).rank, 1);
}

TEST(Lifecycle, AWorkerThatDivergedIsNotRestartedWhateverElseIsReported) {
  const protocol::Failure diverged{.rank = 1, .exitCode = 65, .message = "the loss is nan"};
  const protocol::Failure olderCrash{.rank = 0, .exitCode = 1, .age = 5s};
  for (const auto& peer : {kLostPeer, olderCrash, protocol::Failure{.reason = Reason::Disrupted}}) {
    for (const bool worker : {true, false}) {
      World world;
      if (worker) world.job.spec.worker = nlohmann::json::object();
      world.run().report(0, State::Stopped, peer);
      world.report(1, State::Stopped, diverged);
      world.now += 1min;
      const api::Status status = world.step().status;
      EXPECT_EQ(status.phase, worker ? Phase::Failed : Phase::Restarting);
      if (!worker) continue;
      EXPECT_THAT(status.message, testing::MatchesRegex("rank 1 failed with exit code 65 .*: the loss is nan"));
      EXPECT_EQ(status.restarts, 0);
    }
  }
}

TEST(Lifecycle, WorkersThatSaveAndExitWithAnEvictedPeerCostNoRestart) {
  World world;
  world.job.spec.worker = nlohmann::json::object();
  world.run().report(0, State::Stopped, protocol::Failure{.rank = 0, .exitCode = 143, .age = 5s});
  world.report(1, State::Stopped, protocol::Failure{.reason = Reason::Disrupted});
  world.pod(1).disruption = "evicted";
  EXPECT_EQ(world.step().status.phase, Phase::Restarting);
  EXPECT_EQ(world.job.status.restarts, 0);
}

TEST(Lifecycle, QuickRepeatsBackOffAndTheJobFailsExactlyAtTheLimit) {
  World world(2, 2);
  world.run().crash();
  world.step();
  world.crash();
  EXPECT_EQ(world.step().wakeAt, world.now + 2s);
  EXPECT_EQ(world.last.order.action, Action::Wait);
  world.now += 2s;
  EXPECT_EQ(world.step().order.action, Action::Run);
  world.crash();
  EXPECT_EQ(world.holding(), "Stalled Failed ");
  EXPECT_EQ(world.job.status.message, "After 2 restarts, rank 1 failed with exit code 42 (pod " +
                                          world.job.status.members[1] + " on node1): ValueError: bad");
  EXPECT_EQ(world.job.status.failures.back().logTail, "a\n [2Jb");
  EXPECT_EQ(world.last.order, (protocol::Order{.action = Action::Exit, .attempt = 3}));
  EXPECT_THAT(world.written(), IsEmpty());
}

TEST(Lifecycle, AnEvictedPodGetsItsGraceAndIsReplacedFreeUnderANewName) {
  World world(2, 0);
  const auto before = world.run().job.status.members;
  world.pod(1).deletionDeadline = world.now + 15s;
  world.pod(1).disruption = "EvictionByEvictionAPI";
  EXPECT_TRUE(world.step().order.graceful);
  world.report(0, State::Stopped, kLostPeer);
  EXPECT_EQ(world.step().wakeAt, world.now + 15s);
  world.now += 15s;
  EXPECT_THAT(world.step().status.message,
              HasSubstr("(free of charge): pod " + before[1] + " on node1 was lost: EvictionByEvictionAPI"));
  EXPECT_THAT(world.step().create, ElementsAre(1));
  EXPECT_THAT(world.job.status.members, ElementsAre(before[0], testing::Ne(before[1])));
}

TEST(Lifecycle, AContainerKilledForMemoryIsChargedAndReplaced) {
  World world;
  const auto before = world.run().job.status.members;
  world.pod(0).exit = {"trainer", 137, "OOMKilled"};
  world.report(1, State::Stopped, kLostPeer);
  EXPECT_EQ(world.step().status.failures.at(0).reason, "OutOfMemory");
  EXPECT_EQ(world.job.status.restarts, 1);
  world.step();
  EXPECT_THAT(world.written(), ElementsAre(before[0]));
}

TEST(Lifecycle, ASigtermIsChargedOnlyOnceKubernetesShowsThatThePodIsAtFault) {
  const api::ContainerExit stopped{"trainer", 143, "Error"};
  const std::vector<std::pair<api::Pod, int>> verdicts{
      {{.exit = stopped, .terminal = true}, 1},  // a failed probe
      {{.exit = stopped, .terminal = true, .verdict = "DeadlineExceeded", .overLimit = true}, 1},
      {{.exit = stopped, .terminal = true, .verdict = "Evicted", .disruption = "TerminationByKubelet"}, 0},
      {{.deletionDeadline = Time::max()}, 0}};
  for (const auto& [pod, restarts] : verdicts) {
    World world(1);
    world.run().report(0, State::Stopped, protocol::Failure{.reason = Reason::Disrupted});
    EXPECT_EQ(world.step().status.attempt, 1);
    world.pod(0).exit = stopped;
    EXPECT_EQ(world.step().status.attempt, 1);
    world.pod(0) = pod;
    EXPECT_EQ(world.step().status.attempt, 2);
    EXPECT_EQ(world.job.status.restarts, restarts) << world.job.status.message;
  }
}

TEST(Lifecycle, ASigtermFromANodeThatThenFallsSilentIsFree) {
  World world(1, 0);
  world.run().report(0, State::Stopped, protocol::Failure{.reason = Reason::Disrupted});
  EXPECT_EQ(world.step().wakeAt, world.now + 10s);
  world.now += 10s;
  EXPECT_EQ(world.step().status.phase, Phase::Restarting);
}

TEST(Lifecycle, ARebootedNodeIsFree) {
  for (const char* reason : {"Unknown", "ContainerStatusUnknown"}) {
    World world(1, 0);
    world.run().pod(0).exit = {"trainer", 255, reason};
    EXPECT_THAT(world.step().status.message, HasSubstr("free of charge"));
  }
}

TEST(Lifecycle, PodsThatFailToStartOneAfterAnotherCostOneRestart) {
  World world(3);
  const auto before = world.job.status.members;
  world.boot(2);
  for (int rank : {0, 1}) {
    world.pods[before[rank]].pod = {.exit = api::ContainerExit{"fetch", 1, "Error", "trying\nno route\n"}};
    world.step();
  }
  EXPECT_EQ(world.job.status.restarts, 1);
  EXPECT_EQ(world.job.status.members[2], before[2]);
  EXPECT_EQ(world.job.status.failures.at(0).message, "init container fetch ended (Error): no route");
  EXPECT_EQ(world.job.status.failures.at(0).logTail, "trying\nno route\n");
}

TEST(Lifecycle, AJobThatFinishedWhileTheOperatorWasAwaySucceedsAndStaysFinished) {
  World world;
  world.job.spec.output = api::Output{.target = {.claimName = "models"}};
  world.run();
  const std::string will =
      protocol::encode({.attempt = 1, .state = State::Succeeded, .metrics = {{"accuracy", "0.9"}}});
  for (int rank : {0, 1}) {
    world.node(rank).report.reset();
    world.pod(rank).exit = {"trainer", 0, "Completed", will};
  }
  const api::Status finished = world.step().status;
  EXPECT_EQ(world.holding(), "Ready Succeeded ");
  EXPECT_EQ(finished.metrics.at("accuracy"), "0.9");
  EXPECT_EQ(finished.modelArtifacts, "pvc://models/bert-12345678/output/model");
  world.pods.clear();
  world.now += 1h;
  EXPECT_TRUE(world.step().status == finished);
  EXPECT_THAT(world.last.create, IsEmpty());
}

TEST(Lifecycle, ExitCodeZeroAloneIsNoSuccess) {
  World world(1);
  world.run().pod(0).exit = {"trainer", 0, "Completed"};
  EXPECT_EQ(world.step().status.phase, Phase::Restarting);
}

}  // namespace
}  // namespace trainyard::lifecycle
