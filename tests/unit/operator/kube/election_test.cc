#include "operator/kube/election.h"

#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <random>

#include "common/json_fields.h"

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using Role = Election::Role;

// An API server with one Lease, and the time.
struct Elections : testing::Test, Transport {
  Elections() { spdlog::set_level(spdlog::level::off); }

  std::unique_ptr<Election> start(const std::string& replica, std::chrono::seconds duration = 15s) {
    auto election = std::make_unique<Election>(*this, Election::Options{"system", "lease", replica, duration},
                                               [this] { return now; });
    election->step();
    return election;
  }

  Role after(Election::Clock::duration pause, Election& election) {
    now += pause;
    election.step();
    return election.role();
  }

  std::future<Response> send(const Request& request) override {
    Response response = refusal ? *refusal : serve(request);
    now += latency;
    return ready(answersLost ? Response() : std::move(response));
  }

  Response serve(const Request& request) {
    if (lease.is_null() && request.method != "POST") return {kNotFound};
    if (request.method == "GET") return {200, lease.dump()};
    const json sent = json::parse(request.body);
    if (textAt(sent, "metadata", "resourceVersion") != textAt(lease, "metadata", "resourceVersion")) return {kConflict};
    lease = sent;
    lease["metadata"]["resourceVersion"] = std::to_string(++version);
    return {200, lease.dump()};
  }

  Response stream(const std::string&, const std::function<bool(std::string_view)>&, const std::stop_token&) override {
    return {};
  }

  Election::Clock::time_point now;
  json lease;
  int version = 0;
  std::optional<Response> refusal;
  bool answersLost = false;
  Election::Clock::duration latency{};
};

TEST_F(Elections, AFrozenLeaderStopsActingBeforeItsLeasePassesOn) {
  const auto leader = start("a");
  lease["spec"]["renewTime"] = "1999-01-01T00:00:00.000000Z";  // its clock is nobody's business
  const auto standby = start("b", 3s);                         // and it is the holder's duration that counts
  EXPECT_EQ(after(9s, *standby), Role::Standby);
  EXPECT_TRUE(leader->mayAct());
  EXPECT_EQ(after(5s, *standby), Role::Standby);
  EXPECT_FALSE(leader->mayAct());
  EXPECT_EQ(after(1s, *standby), Role::Leader);
  EXPECT_EQ(after(0s, *leader), Role::Deposed);
}

TEST_F(Elections, ASlowAnswerDoesNotLengthenTheTerm) {
  latency = 4s;
  const auto leader = start("a");
  now += 6s;
  EXPECT_EQ(leader->role(), Role::Leader);
  EXPECT_FALSE(leader->mayAct());
}

TEST_F(Elections, ALeaderGoesOnAfterAnOutageInWhichNobodyTookOver) {
  const auto leader = start("a");
  answersLost = true;
  EXPECT_EQ(after(1min, *leader), Role::Leader);
  EXPECT_FALSE(leader->mayAct());
  answersLost = false;
  leader->step();
  EXPECT_TRUE(leader->mayAct());
}

TEST_F(Elections, AReleasedLeaseIsTakenAtOnceAndOnlyItsHolderCanReleaseIt) {
  const auto leader = start("a");
  const auto standby = start("b");
  start("c")->release();
  EXPECT_EQ(after(0s, *standby), Role::Standby);
  leader->resign();
  EXPECT_FALSE(leader->mayAct());
  leader->release();
  EXPECT_EQ(after(0s, *standby), Role::Leader);
}

TEST_F(Elections, OnlyAProcessOfTheSameNamedReplicaNeedNotWait) {
  start("pod-1");
  EXPECT_FALSE(start("pod")->mayAct());
  EXPECT_TRUE(start("pod-1")->mayAct());
  lease = nullptr;
  EXPECT_TRUE(start("")->mayAct());
  EXPECT_FALSE(start("")->mayAct());
}

TEST_F(Elections, ADeletedLeaseIsWaitedOut) {
  const auto leader = start("a");
  const auto standby = start("b");
  lease = nullptr;
  EXPECT_EQ(after(1s, *standby), Role::Standby);
  EXPECT_EQ(after(1s, *leader), Role::Deposed);
  EXPECT_FALSE(leader->mayAct());
  EXPECT_EQ(after(13s, *standby), Role::Leader);
}

TEST_F(Elections, RetryAfterIsKept) {
  const auto leader = start("a");
  refusal = {429, "", 7s};
  EXPECT_EQ(leader->step(), 7s);
  refusal.reset();
  EXPECT_EQ(leader->step(), 2s);
}

TEST_F(Elections, NeverTwoMayActAndOneDoesOnceTheFaultsStop) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    lease = nullptr;
    std::vector<std::unique_ptr<Election>> replicas(3);
    const auto acting = [&] { return std::ranges::count_if(replicas, [](auto& one) { return one && one->mayAct(); }); };
    for (int turn = 0; turn < 260; ++turn) {
      const bool faults = turn < 200;
      refusal = faults && random() % 5 == 0 ? std::optional(Response{500}) : std::nullopt;
      answersLost = faults && random() % 5 == 0;
      latency = 1s * (faults && random() % 5 == 0 ? random() % 5 : 0);
      now += 1s * (faults ? random() % 6 : 1);
      const std::size_t index = (faults ? random() : turn) % replicas.size();
      auto& replica = replicas[index];
      if (!replica || replica->role() == Role::Deposed || (faults && random() % 10 == 0)) {
        if (replica && random() % 2 == 0) replica->release();
        replica = start(std::to_string(index));
      } else {
        replica->step();
      }
      ASSERT_LE(acting(), 1) << seed;
    }
    ASSERT_EQ(acting(), 1) << seed;
  }
}

}  // namespace
}  // namespace trainyard::kube
