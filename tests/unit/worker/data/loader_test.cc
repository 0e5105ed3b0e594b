#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "tests/unit/worker/scratch_folder.h"
#include "worker/data/data.h"

namespace trainyard::data {
namespace {

using Numbers = std::vector<int>;

// Each sample's one feature is its number.
std::string table(int count) {
  std::string text = "x,label\n";
  for (int i = 0; i < count; ++i) text += std::to_string(i) + ",1\n";
  return text;
}

Numbers upTo(int count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

config::Configuration configurationOf(const config::Dataloader& dataloader, bool streaming) {
  config::Configuration configuration;
  configuration.model.architecture = config::Sequential{{{.in = {1}, .out = {2}}}};
  configuration.dataset = {.kind = config::Dataset::Kind::Csv, .streaming = streaming};
  configuration.train.dataloader = dataloader;
  if (streaming) configuration.train.itersPerEpoch = 3;
  return configuration;
}

// Adds a share to the parts of the global batch that come before it.
void addShare(const Step& step, Numbers& numbers) {
  for (const Batch& batch : step.microbatches) {
    EXPECT_EQ(batch.firstSample, std::ssize(numbers));
    EXPECT_EQ(batch.labels, std::vector<std::int32_t>(batch.rows, batch.filler ? -1 : 1));
    EXPECT_EQ(std::ssize(batch.features), batch.filler ? 1 : batch.rows);
    if (!batch.filler) numbers.insert(numbers.end(), batch.features.begin(), batch.features.end());
  }
}

Numbers take(Loader& loader, std::int64_t steps) {
  Numbers all;
  for (std::optional<Step> step; steps-- > 0 && (step = loader.next());) {
    Numbers numbers;
    addShare(*step, numbers);
    all.insert(all.end(), numbers.begin(), numbers.end());
  }
  return all;
}

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

class Loading : public testing::TestWithParam<bool> {
 protected:
  Data openFolder(const config::Configuration& configuration, const Share& share = {}) const {
    return open(configuration, folder_.path(), share, Purpose::Train);
  }
  int from(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  ScratchFolder folder_;
  std::mt19937 random_{1};
};

INSTANTIATE_TEST_SUITE_P(, Loading, testing::Bool(), [](auto& info) { return info.param ? "Streamed" : "Indexed"; });

TEST_P(Loading, AnyReplicasAndWorkersTakeTheBatchesOfOneAndEachSampleOnce) {
  for (int trial = 0; trial < 60; ++trial) {
    const int size = from(1, 6), replicas = from(1, 4), microbatches = from(1, size), count = from(1, 70);
    const int global = size * replicas;
    const bool shuffle = from(0, 1), dropLast = count >= global && from(0, 1);
    folder_.write("train.csv", table(count));
    const Data one = openFolder(configurationOf({global, 0, shuffle, dropLast}, GetParam()));
    std::vector<Data> shares(replicas);
    for (int i = 0; i < replicas; ++i) {
      shares[i] =
          openFolder(configurationOf({size, from(0, 3), shuffle, dropLast}, GetParam()), {i, replicas, microbatches});
    }
    const int kept = dropLast ? count - count % global : count;
    for (int pass = 0; pass < 3; ++pass) {
      std::set<int> seen;
      for (int done = 0; done < kept; done += global) {
        const int expected = std::min(global, kept - done);
        Numbers joined;
        for (const Data& share : shares) {
          const Step step = share.training->next().value();
          ASSERT_EQ(std::tuple(std::ssize(step.microbatches), step.samples, step.labels),
                    std::tuple(microbatches, expected, expected));
          addShare(step, joined);
        }
        ASSERT_EQ(joined, take(*one.training, 1));
        seen.insert(joined.begin(), joined.end());
      }
      ASSERT_EQ(std::ssize(seen), kept);
    }
  }
}

TEST_P(Loading, SeekingGivesTheStepsOfAnUnbrokenRun) {
  for (int trial = 0; trial < 20; ++trial) {
    folder_.write("train.csv", table(from(1, 40)));
    auto configuration = configurationOf({from(1, 7), from(0, 3), true}, GetParam());
    configuration.train.itersPerEpoch = from(1, 9);
    const Data unbroken = openFolder(configuration);
    std::vector<Numbers> steps(30);
    for (Numbers& step : steps) step = take(*unbroken.training, 1);
    const Data resumed = openFolder(configuration);
    for (int jump = 0; jump < 6; ++jump) {
      const int step = from(0, 28);
      resumed.training->seek(step);
      ASSERT_EQ(take(*resumed.training, 1), steps[step]);
      ASSERT_EQ(take(*resumed.training, 1), steps[step + 1]);
    }
  }
}

TEST_P(Loading, EachEpochAndSeedHasItsOwnOrderEvenBeyondAStreamsBuffer) {
  constexpr int kCount = 12'000;
  folder_.write("train.csv", table(kCount));
  auto configuration = configurationOf({kCount}, GetParam());
  const Data data = openFolder(configuration);
  Numbers first = take(*data.training, 1);
  EXPECT_NE(take(*data.training, 1), first);
  ++configuration.train.seed;
  EXPECT_NE(take(*openFolder(configuration).training, 1), first);
  int rises = 0;
  for (int i = 1; i < kCount; ++i) rises += first[i] > first[i - 1];
  EXPECT_NEAR(rises, kCount / 2.0, 150);
  std::sort(first.begin(), first.end());
  EXPECT_EQ(first, upTo(kCount));
}

TEST_P(Loading, EveryEvaluationStartsOverAndEnds) {
  folder_.write("train.csv", table(1));
  folder_.write("val.csv", table(11));
  auto configuration = configurationOf({1}, GetParam());
  configuration.evaluation = {.dataloader = {4, 2, false}};
  for (const int samples : {11, 8}) {
    const Data data = openFolder(configuration);
    for (int round = 0; round < 2; ++round) {
      data.evaluation->seek(0);
      EXPECT_EQ(take(*data.evaluation, 100), upTo(samples));
      EXPECT_FALSE(data.evaluation->next());
    }
    configuration.evaluation->itersPerEpoch = 2;
  }
}

TEST_P(Loading, DataOfLessThanABatchCannotDropIt) {
  folder_.write("train.csv", table(3));
  const auto error = errorOf([&] { openFolder(configurationOf({4, 1, true, true}, GetParam())).training->next(); });
  EXPECT_TRUE(error.starts_with("train.dataloader.drop_last: leaves nothing")) << error;
}

TEST(Stream, GivesTheStepsBeforeABadLineAndThenNamesIt) {
  const ScratchFolder folder;
  folder.write("train.csv", table(4) + "four,1\n");
  const Data data = open(configurationOf({2, 3, false}, true), folder.path(), {}, Purpose::Train);
  EXPECT_EQ(take(*data.training, 2), upTo(4));
  EXPECT_NE(errorOf([&] { data.training->next(); }).find("train.csv, line 6, has \"four\""), std::string::npos);
}

TEST(Stream, ReadsAPipeOfItsOwnAndEndsWithoutWaitingForAWriter) {
  const ScratchFolder folder;
  const auto pipe = folder.path() / "pipe0";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  auto configuration = configurationOf({2, 1, false}, true);
  configuration.dataset.trainFile = "pipe{replica}";
  const Data data = open(configuration, folder.path(), {}, Purpose::Train);
  {
    const std::jthread writer([&] { std::ofstream(pipe) << table(29); });
    data.training->seek(13);
    EXPECT_EQ(take(*data.training, 1), (Numbers{26, 27}));
    EXPECT_EQ(take(*data.training, 1), Numbers{28});  // a short batch, so the loader has seen the end
  }
  std::ofstream writer(pipe);
  writer << table(2) << std::flush;
  EXPECT_EQ(take(*data.training, 1), upTo(2));
  const Data rival = open(configuration, folder.path(), {}, Purpose::Train);
  EXPECT_NE(errorOf([&] { rival.training->next(); }).find("a pipe that another rank reads"), std::string::npos);
}

}  // namespace
}  // namespace trainyard::data
