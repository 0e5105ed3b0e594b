// Whole runs are tested against PyTorch in tests/oracle.
#include <gmock/gmock.h>

#include "tests/unit/worker/data/scratch_folder.h"
#include "worker/train/checkpoints.h"
#include "worker/train/folders.h"
#include "worker/train/inputs.h"
#include "worker/train/report.h"

namespace trainyard::train {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using Unit = config::Period::Unit;

auto throwsWith(const std::string& text) {
  return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text));
}

std::vector<std::int64_t> savedSteps(const config::Train& train) {
  const Schedule schedule(train, 4);
  std::vector<std::int64_t> steps;
  for (std::int64_t step = 1; step <= schedule.steps(); ++step) {
    if (schedule.saves(step)) steps.push_back(step);
  }
  return steps;
}

TEST(Schedule, SavesAtEachPeriodAndAtTheEnd) {
  EXPECT_THAT(savedSteps({.maxEpochs = 3}), ElementsAre(4, 8, 12));
  EXPECT_THAT(savedSteps({.maxEpochs = 3, .checkpoint = {Unit::Epoch, 2}}), ElementsAre(8, 12));
  EXPECT_THAT(savedSteps({.maxEpochs = 3, .checkpoint = {Unit::Step, 5}}), ElementsAre(5, 10, 12));
  EXPECT_THAT(savedSteps({.maxEpochs = 3, .checkpoint = {Unit::Never}}), ElementsAre());
  EXPECT_THAT(savedSteps({.maxEpochs = 2, .itersPerEpoch = 3}), ElementsAre(3, 6));
  EXPECT_THAT(savedSteps({.maxEpochs = 2, .itersPerEpoch = 99}), ElementsAre(4, 8));
}

TEST(Report, HasTheFormThatTheOperatorReads) {
  const Schedule schedule({.maxEpochs = 3}, 235);
  EXPECT_EQ(trainLine(schedule, 236, 0.05, {41.23, 80, 100}, 2ms),
            "train epoch=2/3 step=236/705 lr=0.05 loss=0.4123 samples_per_second=50000");
  EXPECT_EQ(evalLine(schedule, 235, {3900, 8612, 10000}), "eval epoch=1/3 accuracy=0.8612 eval_loss=0.3900");
}

TEST(Folders, TheConfigurationWinsOverTheEnvironment) {
  const auto environment = [](const char* name) { return std::string(name) == "SM_MODEL_DIR" ? "" : name; };
  const Folders unset = foldersFor({}, environment);
  EXPECT_EQ(unset.data, "SM_CHANNEL_TRAINING");
  EXPECT_EQ(unset.model, "TRAINYARD_CHECKPOINT_DIR/output");
  const Folders set = foldersFor({.dataset = {"data"}, .train = {.workDir = "work"}}, environment);
  EXPECT_EQ(set.data, "data");
  EXPECT_EQ(set.checkpoints, "work");
}

TEST(ConfigurationFile, AnErrorNamesIt) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { readConfiguration(folder.write("a.yaml", "")); }, throwsWith("a.yaml: has 0 documents"));
  EXPECT_THAT([&] { readConfiguration(folder.write("a.yaml", "{model: [")); }, throwsWith("a.yaml: "));
  EXPECT_THAT([&] { readConfiguration(folder.write("a.yaml", "modle: 1")); }, throwsWith("a.yaml: modle: unknown key"));
}

class Saved : public testing::Test {
 protected:
  Saved() { layout.add("weight", {2, 3}, 1); }

  Checkpoints open(const Identity& identity = {{"train.seed", "1"}}) const { return {folder.path(), layout, identity}; }

  void save(std::int64_t step) const {
    Checkpoints checkpoints = open();
    checkpoints.save({step, layout.initialValues(step), layout.initialValues(step + 1)});
    checkpoints.flush();
  }

  ScratchFolder folder;
  nn::Layout layout;
};

TEST_F(Saved, TheNewestIsReadAndTheLastTwoAreKept) {
  folder.write("step_1.notes", "not ours");
  EXPECT_FALSE(open().readNewest());
  for (const std::int64_t step : {8, 9, 10}) save(step);
  const Snapshot newest = open().readNewest().value();
  EXPECT_EQ(newest.step, 10);
  EXPECT_EQ(newest.weights, layout.initialValues(10));
  EXPECT_EQ(newest.velocities, layout.initialValues(11));
  EXPECT_THAT(folder.names(), ElementsAre("step_1.notes", "step_10.safetensors", "step_9.safetensors"));
}

TEST_F(Saved, AStragglerOfAnEarlierAttemptUndoesNothing) {
  for (const std::int64_t step : {50, 60, 10, 20, 30}) save(step);
  EXPECT_EQ(open().readNewest().value().step, 60);
  EXPECT_TRUE(folder.names().contains("step_50.safetensors"));
}

TEST_F(Saved, OneOfAnotherRunOrUnderAnotherNameIsRefused) {
  save(5);
  EXPECT_THAT([&] { open({{"train.seed", "2"}}).readNewest(); }, throwsWith("train.seed is 1 there and 2 here"));
  std::filesystem::rename(open().pathOf(5), open().pathOf(6));
  EXPECT_THAT([&] { open().readNewest(); }, throwsWith("it is of another step"));
}

TEST_F(Saved, AFailedWriteIsNotLost) {
  folder.write("step_5.safetensors/in the way", "");
  EXPECT_THAT([&] { save(5); }, throwsWith("cannot write"));
}

}  // namespace
}  // namespace trainyard::train
