#include <gmock/gmock.h>

#include <future>
#include <map>
#include <random>

#include "worker/comm/gloo.h"
#include "worker/comm/peer_lost.h"
#include "worker/comm/shared_sum.h"
#include "worker/comm/stop_agreement.h"
#include "worker/comm/store_wire.h"

namespace trainyard::comm {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using backend::DType;
using Variables = std::map<std::string, std::string>;

constexpr const char* kLoopback = "127.0.0.1";
constexpr auto kPatience = 60s;

World worldOf(Variables variables) {
  return worldFrom([&](const char* name) { return variables[name]; });
}

std::unique_ptr<Collectives> connectAll(Rendezvous& rendezvous) {
  return connectGloo(rendezvous, {"all", rendezvous.world().rank, rendezvous.world().size});
}

TEST(World, ComesFromMpirunUnlessTorchrunsVariablesAreSet) {
  const World openMpi = worldOf({{"OMPI_COMM_WORLD_SIZE", "4"},
                                 {"OMPI_COMM_WORLD_RANK", "3"},
                                 {"OMPI_COMM_WORLD_LOCAL_RANK", "1"},
                                 {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"},
                                 {"MASTER_ADDR", "a"}});
  EXPECT_EQ(std::tie(openMpi.rank, openMpi.size, openMpi.localRank, openMpi.localSize), std::tuple(3, 4, 1, 2));
  const World mpich = worldOf({{"PMI_SIZE", "2"}, {"PMI_RANK", "1"}, {"MPI_LOCALNRANKS", "2"}});
  EXPECT_EQ(std::tie(mpich.rank, mpich.masterAddress, mpich.masterPort), std::tuple(1, kLoopback, 29500));
  EXPECT_EQ(worldOf({{"PMI_SIZE", "2"}, {"PMI_RANK", "1"}, {"WORLD_SIZE", "1"}}).rank, 0);
}

TEST(World, IsOneRankWithoutALauncher) { EXPECT_EQ(worldOf({}).size, 1); }

TEST(World, AVariableThatIsWrongOrMissingIsNamed) {
  const std::pair<Variables, const char*> cases[] = {
      {{{"WORLD_SIZE", "2x"}}, R"(WORLD_SIZE is "2x", expected a whole number)"},
      {{{"WORLD_SIZE", "2"}, {"RANK", "2"}}, R"(RANK is "2", expected a whole number from 0 to 1)"},
      {{{"RANK", "1"}}, "RANK is set but WORLD_SIZE is not"},
      {{{"WORLD_SIZE", "2"}}, "WORLD_SIZE is set but RANK is not"},
      {{{"WORLD_SIZE", "2"}, {"RANK", "0"}, {"MASTER_ADDR", "a"}}, "but MASTER_PORT is not"},
      {{{"PMI_SIZE", "2"}, {"PMI_RANK", "0"}, {"MPI_LOCALNRANKS", "1"}}, "several hosts but MASTER_ADDR is not set"},
      {{{"TRAINYARD_PEER_TIMEOUT_SECONDS", "0"}}, "TRAINYARD_PEER_TIMEOUT_SECONDS is"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { worldOf(test.first); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(test.second)));
  }
}

class Served : public testing::Test {
 protected:
  Socket connect() const { return Socket::connect(kLoopback, port_, after(kPatience)); }
  Store client(std::chrono::milliseconds timeout = kPatience) const { return {kLoopback, port_, timeout}; }

  // As under torchrun, whose store outlives the ranks.
  World world(int rank, int size, const char* attempt = "1", const char* restarts = "0") const {
    return worldOf({{"RANK", std::to_string(rank)},
                    {"WORLD_SIZE", std::to_string(size)},
                    {"MASTER_ADDR", kLoopback},
                    {"MASTER_PORT", std::to_string(port_)},
                    {"TORCHELASTIC_USE_AGENT_STORE", "True"},
                    {"TRAINYARD_ATTEMPT", attempt},
                    {"TORCHELASTIC_RESTART_COUNT", restarts}});
  }

  void onRanks(int size, const std::function<void(Rendezvous&)>& body, int together = 0) const {
    std::vector<std::future<void>> ranks(size);
    for (int rank = 0; rank < size; ++rank) {
      ranks[rank] = std::async(std::launch::async, [&, rank] {
        World own = world(rank, size);
        if (rank < together) own.localSize = together;
        Rendezvous rendezvous(own);
        body(rendezvous);
      });
    }
    for (auto& rank : ranks) rank.get();
  }

 private:
  Socket listener_ = Socket::listen(kLoopback, 0, after(kPatience));
  int port_ = listener_.localPort();
  StoreServer server_{std::move(listener_)};
};

TEST_F(Served, TheServerAnswersPyTorchsBytesHoweverTheyAreSplit) {
  const std::string key = "\2\0\0\0\0\0\0\0/k"s;
  const std::string one = "\1\0\0\0\0\0\0\0"s;
  const std::string five = "\5\0\0\0\0\0\0\0"s;
  const std::string requests = "\0\xce\xf7\x85\x3c"s + ("\1" + key + one + "v") + ("\6" + one + key) + ("\3" + key) +
                               ("\4\2\0\0\0\0\0\0\0/n"s + five);
  const std::string expected = "\0"s + one + "v" + five;
  const Socket socket = connect();
  Store other = client();
  for (const char byte : requests) {
    socket.send({&byte, 1}, after(kPatience));
    other.add("a round trip, so that the server sees each byte alone", 1);
  }
  std::string replies;
  while (replies.size() < expected.size()) ASSERT_TRUE(socket.receive(replies, after(kPatience)));
  EXPECT_EQ(replies, expected);
}

TEST_F(Served, RanksOfOneNodeSumThroughSharedMemory) {
  const auto body = [](Rendezvous& rendezvous) {
    const int rank = rendezvous.world().rank;
    EXPECT_NE(SharedSum::open(rendezvous, {"trial", rank, 3}), nullptr);
    const auto collectives = connectAll(rendezvous);
    for (const int count : {1, 2, 1000, 1'200'001, 5}) {
      std::vector<float> values(count);
      std::vector<float> expected(count);
      for (int i = 0; i < count; ++i) {
        values[i] = static_cast<float>((i % 1009 + count) * (rank + 1));
        expected[i] = static_cast<float>((i % 1009 + count) * 6);
      }
      collectives->startSum({values.data(), DType::F32, 1, count});
      collectives->finish();
      EXPECT_TRUE(values == expected) << count;
    }
  };
  onRanks(3, body, 3);
}

TEST_F(Served, ARankThatLeavesASharedSumIsMissed) {
  const auto body = [](Rendezvous& rendezvous) {
    const auto shared = SharedSum::open(rendezvous, {"all", rendezvous.world().rank, 2});
    std::vector<float> values(10);
    shared->sum(values);
    if (rendezvous.world().rank == 1) return;
    EXPECT_THAT([&] { shared->sum(values); }, testing::ThrowsMessage<PeerLost>(testing::HasSubstr("has ended")));
  };
  onRanks(2, body, 2);
}

TEST_F(Served, NoRankSharesMemoryIfOneIsElsewhere) {
  const auto body = [](Rendezvous& rendezvous) {
    EXPECT_EQ(SharedSum::open(rendezvous, {"all", rendezvous.world().rank, 3}), nullptr);
  };
  onRanks(3, body, 2);
}

TEST_F(Served, GetWaitsForTheValueOrTheDeadline) {
  const std::string large(1 << 20, 'x');
  auto waiting = std::async(std::launch::async, [&] { return client().get("key"); });
  EXPECT_THROW(client(20ms).get("key"), PeerLost);
  client().set("key", large);
  EXPECT_TRUE(waiting.get() == large);
}

TEST_F(Served, AClientThatBreaksTheProtocolIsDroppedAndHarmsNoOther) {
  Store store = client();
  const std::string validate = wire::encode(wire::Query::Validate) + wire::encode(wire::kMagic);
  for (const std::string& bytes :
       {"GET / HTTP/1.1\r\n"s, validate + "\x7f", validate + "\1" + std::string(8, '\xff')}) {
    const Socket socket = connect();
    socket.send(bytes, after(kPatience));
    std::string reply;
    EXPECT_THROW(socket.receive(reply, after(kPatience)), PeerLost);
  }
  std::mt19937 random(1);
  for (int trial = 1; trial <= 100; ++trial) {
    std::string bytes = validate;
    for (int i = 0; i < 40; ++i) bytes += static_cast<char>(random() % 4 == 0 ? random() % 7 : 0);
    connect().send(bytes, after(kPatience));
    ASSERT_EQ(store.add("count", 1), trial);
  }
}

TEST_F(Served, ARankNeverReadsWhatAnotherAttemptLeft) {
  const std::pair<const char*, const char*> attempts[] = {{"1", "0"}, {"1", "1"}, {"2", "0"}};
  for (const auto& [attempt, restarts] : attempts) {
    Rendezvous(world(0, 2, attempt, restarts)).fromRankZero("id", std::string(attempt) + restarts);
  }
  for (const auto& [attempt, restarts] : {attempts[2], attempts[0], attempts[1]}) {
    EXPECT_EQ(Rendezvous(world(1, 2, attempt, restarts)).fromRankZero("id", ""), std::string(attempt) + restarts);
  }
}

TEST_F(Served, RanksCountThoseLikeThemselves) {
  onRanks(5, [](Rendezvous& rendezvous) {
    const bool odd = rendezvous.world().rank % 2 == 1;
    EXPECT_EQ(rendezvous.countEqual("parity", odd ? "odd" : "even"), odd ? 2 : 3);
  });
}

TEST_F(Served, GlooSumsAndBroadcastsAnySizeWithSeveralInFlight) {
  onRanks(3, [](Rendezvous& rendezvous) {
    const auto collectives = connectAll(rendezvous);
    const int rank = rendezvous.world().rank;
    for (const std::int64_t size : {1, 2, 1001, 700'001}) {
      std::vector<float> floats(size);
      for (std::int64_t i = 0; i < size; ++i) floats[i] = static_cast<float>(i * (rank + 1));
      std::vector<double> doubles(size, 0x1p40 + rank);
      std::vector<std::uint8_t> bytes(size, rank + 7);
      collectives->startSum({floats.data(), DType::F32, 1, size});
      collectives->startBroadcast({bytes.data(), DType::U8, 1, size});
      collectives->startSum({doubles.data(), DType::F64, 1, size});
      collectives->finish();
      std::int64_t right = 0;
      for (std::int64_t i = 0; i < size; ++i) {
        right += floats[i] == static_cast<float>(6 * i) && doubles[i] == 3 * 0x1p40 + 3 && bytes[i] == 7;
      }
      EXPECT_EQ(right, size);
    }
    rendezvous.barrier("done");
  });
}

TEST_F(Served, RanksStopAfterTheSameStepWhicheverAsksAndWhenever) {
  onRanks(3, [](Rendezvous& first) {
    const int rank = first.world().rank;
    for (int round = 0; round < 6; ++round) {
      Rendezvous rendezvous(first.world());
      const auto collectives = connectAll(rendezvous);
      std::int64_t step = 0;
      for (StopAgreement stop(rendezvous, step); stop.mayBegin(step + 1);) {
        float value = 1;
        collectives->startSum({&value, DType::F32, 1, 1});
        collectives->finish();
        if (++step == round + 1 && rank == round % 3) stop.request();
      }
      EXPECT_EQ(rendezvous.countEqual("last", std::to_string(step)), 3);
      EXPECT_THAT(step - round, testing::AnyOf(1, 2));
      rendezvous.barrier("done");
    }
  });
}

TEST_F(Served, GlooReportsAPeerThatHasLeft) {
  onRanks(2, [](Rendezvous& rendezvous) {
    const auto collectives = connectAll(rendezvous);
    rendezvous.barrier("connected");
    if (rendezvous.world().rank == 1) return;
    float value = 1;
    collectives->startSum({&value, DType::F32, 1, 1});
    EXPECT_THROW(collectives->finish(), PeerLost);
  });
}

}  // namespace
}  // namespace trainyard::comm
