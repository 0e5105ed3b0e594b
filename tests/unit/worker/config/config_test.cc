#include "worker/config/config.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "common/yaml.h"

namespace trainyard::config {
namespace {

using nlohmann::json;
using testing::HasSubstr;

json example(const std::string& patch = "{}") {
  json document = parseYaml(R"(
model: {type: mlp, layers: [784, 512, 512, 10]}
dataset: {type: idx}
train:
  max_epochs: 3
  dataloader: {batch_size_per_gpu: 128}
  optimizer: {type: SGD, lr: 0.05, momentum: 0.9}
evaluation: {metrics: [accuracy]}
)")[0];
  for (const json& change : parseYaml(patch)) document.merge_patch(change);
  return document;
}

TEST(Configuration, TheShortestFormGetsDefaults) {
  const Configuration parsed = parse(example());
  EXPECT_THAT(parsed.model.layers, testing::ElementsAre(784, 512, 512, 10));
  EXPECT_EQ(parsed.train.optimizer.lr, 0.05);
  EXPECT_TRUE(parsed.train.dataloader.shuffle);
  EXPECT_EQ(parsed.train.checkpoint.unit, Period::Unit::Epoch);
  EXPECT_EQ(parsed.evaluation.value().batchSize, 128);
  EXPECT_FALSE(parse(example("evaluation: null")).evaluation);
}

TEST(Configuration, ABareNoTurnsCheckpointsOff) {
  const auto parsed = parse(example("train: {checkpoint: {period: {save_strategy: no}}}"));
  EXPECT_EQ(parsed.train.checkpoint.unit, Period::Unit::Never);
}

TEST(Configuration, AProblemNamesTheFieldAndTheWayOut) {
  const std::pair<const char*, const char*> cases[] = {
      {"train: {max_epochs: null, max_epoch: 3}", R"(train.max_epoch: unknown key; did you mean "max_epochs"?)"},
      {"train: {optimizer: {lr: -1}}", "train.optimizer.lr: found -1, expected a number from 0 to 1000"},
      {"train: {optimizer: {lr: '0.1'}}", R"(train.optimizer.lr: found "0.1", expected a number)"},
      {"train: {optimizer: {type: sgd}}", R"(train.optimizer.type: "sgd" is not supported; did you mean "SGD"?)"},
      {"train: {optimizer: {momentum: 0, nesterov: true}}", "train.optimizer.nesterov: needs a momentum"},
      {"train: {max_epochs: 1.5}", "train.max_epochs: found 1.5, expected a whole number"},
      {"train: {dataloader: null}", "train.dataloader.batch_size_per_gpu: is required"},
      {"train: {dataloader: {shuffle: 1}}", "train.dataloader.shuffle: found 1, expected true or false"},
      {"model: {layers: [784, 0, 10]}", "model.layers[1]: found 0"},
      {"model: {layers: [784]}", "model.layers: has 1 entries"},
      {"model: {layers: [1000000, 1000000]}", "narrow the layers"},
      {"dataset: idx", R"(dataset: found "idx", expected an object)"},
      {"evaluation: {metrics: [accuracy, bleu]}", "evaluation.metrics[1]: \"bleu\" is not supported; use one of"},
  };
  for (const auto& [patch, expected] : cases) {
    const Problems problems = validate(example(patch));
    ASSERT_FALSE(problems.empty()) << patch;
    EXPECT_THAT(problems[0].text(), HasSubstr(expected));
  }
}

TEST(Configuration, AnyValueAnywhereIsEitherParsedOrRefused) {
  const json values = {nullptr, true, -1, 0, 3, 1e300, UINT64_MAX, "", "\xff", json::array(), json::object(), {1, "x"}};
  const json leaves = example().flatten();
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    json::json_pointer where(std::next(leaves.begin(), random() % leaves.size()).key());
    while (!where.empty() && random() % 3 == 0) where.pop_back();
    json document = example();
    document[where] = values[random() % values.size()];
    if (validate(document).empty()) {
      EXPECT_GT(parse(document).train.dataloader.batchSize, 0);
    } else {
      EXPECT_THROW(parse(document), std::runtime_error);
    }
  }
}

}  // namespace
}  // namespace trainyard::config
