#include <gtest/gtest.h>

#include "worker/train/folders.h"
#include "worker/train/goals.h"
#include "worker/train/identity.h"
#include "worker/train/schedule.h"

namespace trainyard::train {
namespace {

using Steps = std::vector<std::int64_t>;
using Unit = config::Period::Unit;

template <typename Test>
Steps stepsWhere(const Schedule& schedule, const Test& test) {
  Steps steps;
  for (std::int64_t step = 1; step <= schedule.steps(); ++step) {
    if (test(step)) steps.push_back(step);
  }
  return steps;
}

TEST(Schedule, APeriodCountsEpochsOrStepsFromItsStart) {
  const Schedule schedule(5, 4);
  const auto due = [&](config::Period period, std::optional<std::int64_t> start) {
    return stepsWhere(schedule, [&](std::int64_t step) { return schedule.due(period, step, start); });
  };
  EXPECT_EQ(due({Unit::Epoch, 2}, {}), (Steps{8, 16}));
  EXPECT_EQ(due({Unit::Epoch, 2}, 3), (Steps{12, 20}));
  EXPECT_EQ(due({Unit::Step, 7}, {}), (Steps{7, 14}));
  EXPECT_EQ(due({Unit::Step, 7}, 9), (Steps{9, 16}));
  EXPECT_EQ(due({Unit::Never, 1}, {}), Steps{});
}

TEST(Schedule, TheLogCountsWithinEpochsUnlessToldOtherwise) {
  const Schedule schedule(2, 7);
  const auto logs = [&](const config::Logging& logging) {
    return stepsWhere(schedule, [&](std::int64_t step) { return schedule.logs(logging, step); });
  };
  EXPECT_EQ(logs({.interval = 3}), (Steps{3, 6, 10, 13}));
  EXPECT_EQ(logs({.interval = 3, .ignoreLast = false}), (Steps{3, 6, 7, 10, 13, 14}));
  EXPECT_EQ(logs({.interval = 3, .byEpoch = false}), (Steps{3, 6, 9, 12}));
  EXPECT_EQ(logs({.interval = 10}), Steps{});
}

TEST(BestCheckpoint, TakesTheFirstNumberAndThenOnlyBetterOnes) {
  Standing standing;
  std::vector<bool> saved;
  for (const double loss : {double{NAN}, 3.0, 3.0, 4.0, double{NAN}, 2.0}) {
    saved.push_back(isNewBest({.goal = {"loss", false}}, loss, standing));
  }
  EXPECT_EQ(saved, (std::vector{false, true, false, false, false, true}));
}

// The number of the evaluation that stops the run, or 0.
int stopsAt(const config::EarlyStop& options, const std::vector<double>& values) {
  Standing standing;
  for (std::size_t i = 0; i < values.size(); ++i) {
    judgePatience(options, values[i], standing);
    if (standing.stopping) return static_cast<int>(i + 1);
  }
  return 0;
}

TEST(EarlyStop, AGainResetsThePatienceAndMustExceedTheDeltaInEitherDirection) {
  EXPECT_EQ(stopsAt({.patience = 2}, {1, 1, 2, 2, 3}), 0);
  EXPECT_EQ(stopsAt({.patience = 2}, {1, 1, 2, 2, 2}), 5);
  EXPECT_EQ(stopsAt({.patience = 2, .minDelta = 0.5}, {1, 1.2, 1.4, 9}), 3);
  EXPECT_EQ(stopsAt({.goal = {"loss", false}, .patience = 2, .minDelta = 0.5}, {2, 1.8, 1.6, 0}), 3);
  EXPECT_EQ(stopsAt({.patience = 9}, {1, NAN}), 2);
  EXPECT_EQ(stopsAt({.patience = 9, .checkFinite = false}, {1, NAN}), 0);
}

TEST(Identity, ASettingThatOnlyOneSideHasIsADifference) {
  EXPECT_EQ(difference({{"a", "1"}}, {{"a", "1"}}), std::nullopt);
  EXPECT_EQ(difference({{"a", "1"}, {"b", "2"}}, {{"a", "1"}}), "b is 2 there and unset here");
  EXPECT_EQ(difference({}, {{"a", "1"}}), "a is unset there and 1 here");
}

TEST(Folders, TheConfigurationBeatsTheVariables) {
  const auto variables = [](const char* name) { return std::string("/") + name; };
  config::Configuration configuration;
  EXPECT_EQ(foldersFor(configuration, variables).logs, "/TRAINYARD_CHECKPOINT_DIR");
  EXPECT_EQ(foldersFor(configuration, variables).model, "/SM_MODEL_DIR");
  configuration.dataset.path = "data";
  configuration.train.workDir = "work";
  configuration.train.checkpoint.outputDir = "model";
  const Folders folders = foldersFor(configuration, variables);
  EXPECT_EQ((std::vector{folders.data, folders.checkpoints, folders.model}),
            (std::vector<std::filesystem::path>{"data", "work", "model"}));
}

}  // namespace
}  // namespace trainyard::train
