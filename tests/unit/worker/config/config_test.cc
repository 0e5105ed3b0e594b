#include "worker/config/config.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "common/yaml.h"

namespace trainyard::config {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using Unit = Period::Unit;

const std::string kGpt2 = "{model: {type: gpt2, layers: null}, dataset: {type: tokens}}\n---\n";
const std::string kBert = "{model: {type: bert, layers: null, weights: /w}, dataset: {type: csv}}\n---\n";
const std::string kCnn = R"(
model:
  type: sequential
  input_shape: [1, 28, 26]
  layers:
    - {type: Conv2d, in_channels: 1, out_channels: 8, kernel_size: [3, 3], padding: same}
    - {type: BatchNorm2d}
    - {type: GELU, approximate: tanh}
    - {type: MaxPool2d, kernel_size: 2}
    - {type: Conv2d, out_channels: 4, kernel_size: 3, stride: 2, bias: false}
    - {type: Flatten}
    - {type: LayerNorm, normalized_shape: [144]}
    - {type: Dropout, p: 0.25}
    - {type: Linear, out_features: 10}
---
)";

// Each document of `patches` is merged in.
json example(const std::string& patches = "{}") {
  json document = parseYaml(R"(
model: {type: mlp, layers: [784, 512, 512, 10]}
dataset: {type: idx}
train:
  max_epochs: 3
  dataloader: {batch_size_per_gpu: 128, workers_per_gpu: 3}
  optimizer: {type: SGD}
evaluation: {}
)")[0];
  for (const json& change : parseYaml(patches)) document.merge_patch(change);
  return document;
}

Configuration parsed(const std::string& patches, const json& pretrained = {}) {
  return parse(example(patches), pretrained);
}

std::string hooks(const std::string& list) { return "train: {hooks: [" + list + "]}\n---\n"; }

std::string layers(const std::string& inputShape, const std::string& list) {
  return "model: {type: sequential, input_shape: " + inputShape + ", layers: [" + list + "]}";
}

TEST(Configuration, TheShortestFormGetsDefaults) {
  const auto [model, dataset, train, evaluation] = parsed("{}");
  EXPECT_EQ(std::get<Sequential>(model.architecture).layers.size(), 5);
  EXPECT_EQ(model.classes(), 10);
  EXPECT_EQ(model.blocks(), 3);
  EXPECT_TRUE(train.dataloader.shuffle);
  EXPECT_EQ(train.precision.kind, Precision::Kind::Float32);
  EXPECT_EQ(evaluation.value().dataloader.batchSize, 128);
  EXPECT_EQ(evaluation.value().dataloader.workers, 3);
  EXPECT_FALSE(evaluation.value().dataloader.shuffle);
  EXPECT_TRUE(evaluation.value().accuracy);
  EXPECT_FALSE(parsed("evaluation: null").evaluation);
  EXPECT_EQ(parsed("train: {optimizer: {type: AdamW}}").train.optimizer.weightDecay, 0.01);
  EXPECT_EQ(parsed("train: {lr_scheduler: {type: LinearLR}}").train.scheduler.length, 5);
  EXPECT_EQ(
      parsed("{model: {type: gcn}, dataset: {type: graph}, train: {dataloader: null}}").train.dataloader.batchSize,
      65536);
}

TEST(Configuration, ModelScopesReferenceCaseIsTakenAsItIs) {
  const json document = parseYaml(R"(
framework: pytorch
task: image-classification
model: {type: sequential, loss: sum, layers: [{type: Linear, in_features: 5, out_features: 4}, {type: BatchNorm1d}]}
dataset: {type: npy}
train:
  work_dir: /tmp/w
  max_epochs: 3
  dataloader: {batch_size_per_gpu: 2, workers_per_gpu: 1, pin_memory: true}
  optimizer: {type: SGD, lr: 0.01, options: {loss_keys: loss, grad_clip: {max_norm: 2.0, norm_type: 2.0}}}
  lr_scheduler: {type: StepLR, step_size: 2, options: {warmup: {type: LinearWarmup, warmup_iters: 2}}}
  hooks: [{type: EvaluationHook, interval: 1}, {type: IterTimerHook}, {type: DDPHook}]
evaluation:
  dataloader: {batch_size_per_gpu: 1, workers_per_gpu: 1, shuffle: false}
  metrics: [{type: seq-cls-metric}]
  gpu_collect: true
)")[0];
  const auto [model, dataset, train, evaluation] = parse(document, {});
  EXPECT_TRUE(std::get<Sequential>(model.architecture).sumLoss);
  EXPECT_EQ(model.classes(), 4);
  EXPECT_EQ(dataset.kind, Dataset::Kind::Npy);
  EXPECT_EQ(train.optimizer.maxNorm, 2);
  EXPECT_EQ(train.scheduler.kind, LrScheduler::Kind::Step);
  EXPECT_EQ(train.scheduler.length, 2);
  EXPECT_EQ(train.scheduler.warmup.iters, 2);
  EXPECT_TRUE(evaluation.value().accuracy && evaluation.value().f1);
  EXPECT_EQ(evaluation.value().dataloader.batchSize, 1);
}

TEST(Hooks, TheirOwnKeyWinsOverTheListOptionByOption) {
  const Train train = parsed(hooks("{type: CheckpointHook, interval: 5, by_epoch: false, max_checkpoint_num: 2},"
                                   "{type: BestCkptSaverHook, metric_key: loss}, {type: TextLoggerHook, interval: 7}") +
                             "train: {checkpoint: {period: {interval: 6}, best: {restore_best: true}}}")
                          .train;
  EXPECT_EQ(train.checkpoint.period.interval, 6);
  EXPECT_EQ(train.checkpoint.period.unit, Unit::Step);
  EXPECT_EQ(train.checkpoint.keep, 2);
  EXPECT_EQ(train.logging.interval, 7);
  EXPECT_TRUE(train.best.value().restoreBest);
  EXPECT_FALSE(train.best.value().goal.higherIsBetter);
}

TEST(Hooks, TheOlderPlacesAndSpellingsStillCount) {
  const Train train = parsed(R"(train:
    optimizer_hook: {cumulative_iters: 4}
    lr_scheduler: {type: MultiStepLR, milestones: [9, 3]}
    lr_scheduler_hook: {type: LrSchedulerHook, by_epoch: false}
    checkpoint: {period: {save_strategy: no}})")
                          .train;
  EXPECT_EQ(train.optimizer.cumulativeIters, 4);
  EXPECT_TRUE(train.scheduler.byStep);
  EXPECT_THAT(train.scheduler.milestones, ElementsAre(3, 9));
  EXPECT_EQ(train.checkpoint.period.unit, Unit::Never);

  const auto evaluation = parsed(hooks("{type: EvaluationHook, interval: 2}") + "evaluation: null").evaluation;
  EXPECT_EQ(evaluation.value().period.interval, 2);
  EXPECT_TRUE(evaluation.value().accuracy);
}

TEST(Hooks, SetThePrecisionAndItsScaling) {
  using enum Precision::Kind;
  const std::tuple<std::string, Precision::Kind, double, std::int64_t> cases[] = {
      {"train: {use_fp16: true}", Float16, 65536, 2000},
      {hooks("{type: TorchAMPOptimizerHook, loss_scale: 128}"), Float16, 128, 0},
      {hooks("{type: TorchAMPOptimizerHook, loss_scale: {init_scale: 8, growth_interval: 3}}"), Float16, 8, 3},
      {hooks("{type: TorchAMPOptimizerHook, dtype: bfloat16}") + "train: {use_fp16: true}", BFloat16, 1, 0},
      {hooks("{type: ApexAMPOptimizerHook}"), Float16, 65536, 2000},
      {hooks("{type: ApexAMPOptimizerHook, opt_level: O0}"), Float32, 1, 0},
      {"train: {optimizer_hook: {type: ApexAMPOptimizerHook, opt_level: O3}}", Float16, 1, 0},
  };
  for (const auto& [patch, kind, scale, interval] : cases) {
    const Precision precision = parsed(patch).train.precision;
    EXPECT_EQ(std::tie(precision.kind, precision.lossScale, precision.growthInterval), std::tie(kind, scale, interval))
        << patch;
  }
}

TEST(Sequential, EachLayerGetsItsShapesFromTheOneBefore) {
  const Model model = parsed(kCnn).model;
  std::vector<std::int64_t> sizes;
  for (const Layer& layer : std::get<Sequential>(model.architecture).layers) sizes.push_back(layer.out.size());
  EXPECT_THAT(sizes, ElementsAre(5824, 5824, 5824, 8 * 14 * 13, 4 * 6 * 6, 144, 144, 144, 10));
  EXPECT_EQ(std::get<Sequential>(model.architecture).layers[2].activation, Activation::GeluTanh);
  EXPECT_EQ(model.blocks(), 5);
}

TEST(Transformer, TakesItsKeysThenThoseOfItsWeightsThenTheDefaults) {
  const json pretrained{{"model_type", "gpt2"}, {"n_embd", 1280}, {"n_head", 20}, {"n_layer", 36}, {"other", 1}};
  const Configuration large = parsed(kGpt2 + "model: {weights: /w, n_layer: 4}", pretrained);
  const auto& model = std::get<Transformer>(large.model.architecture);
  EXPECT_EQ(std::tie(model.layers, model.heads, model.innerWidth, model.vocabulary), std::tuple(4, 20, 5120, 50257));
  EXPECT_EQ(large.dataset.sequenceLength, 1024);
  EXPECT_TRUE(large.evaluation.value().perplexity);
}

TEST(Transformer, WithoutItsFilesNothingRestsOnTheSizesOfItsWeights) {
  const std::string unusual = kGpt2 + "{model: {n_head: 20}, dataset: {sequence_length: 2048}}\n---\n";
  EXPECT_FALSE(validate(example(unusual)).empty());
  EXPECT_TRUE(validate(example(unusual + "model: {weights: /w}")).empty());
  EXPECT_TRUE(validate(example(unusual + "model: {weights: /w}"), {.partitions = 16}, 16).empty());
  EXPECT_THROW(parsed(unusual + "model: {weights: /w}"), std::runtime_error);
}

TEST(Transformer, WeightsOfAnotherKindAreRefused) {
  const std::pair<json, const char*> cases[] = {
      {{{"model_type", "roberta"}}, "model.weights: its config.json is that of a roberta model"},
      {{{"position_embedding_type", "relative_key"}}, R"(config.json.position_embedding_type: found "relative_key")"},
      {{{"hidden_act", "mish"}}, "config.json.hidden_act"},
      {json::array(), "config.json: found a list"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { parsed(kBert, entry.first); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(entry.second)));
  }
}

TEST(Transformer, ItsConfigJsonGivesTheSameModelAgain) {
  const std::string classifier = kBert + "task: text-classification\n---\n";
  const auto configOf = [](const Configuration& configuration) {
    return huggingFaceConfig(std::get<Transformer>(configuration.model.architecture), {"no", "yes"});
  };
  const json written =
      configOf(parsed(classifier + "model: {num_labels: 3, hidden_dropout_prob: 0.2, hidden_act: relu}"));
  EXPECT_EQ(written["id2label"], json({{"0", "no"}, {"1", "yes"}, {"2", "LABEL_2"}}));
  EXPECT_EQ(written["classifier_dropout"], 0.2);
  EXPECT_EQ(configOf(parsed(classifier, written)), written);
  EXPECT_EQ(configOf(parsed(kGpt2))["eos_token_id"], 50256);
  EXPECT_EQ(configOf(parsed(kGpt2 + "model: {vocab_size: 256}")).at("eos_token_id"), nullptr);
}

TEST(Pipeline, MustFitTheRanksTheModelAndTheBatch) {
  const auto problem = [](Pipeline pipeline, std::int64_t ranks) {
    const Problems problems = validate(parsed("{}"), pipeline, ranks);
    EXPECT_EQ(validate(example(), pipeline, ranks).size(), problems.size());
    return problems.empty() ? "" : problems[0].text();
  };
  EXPECT_EQ(problem({3, 128}, 6), "");
  EXPECT_THAT(problem({2, 1}, 3), HasSubstr("partitions: found 2, which does not divide the 3 ranks"));
  EXPECT_THAT(problem({0, 1}, 3), HasSubstr("partitions: found 0"));
  EXPECT_THAT(problem({4, 1}, 4), HasSubstr("at most 3 parts"));
  EXPECT_THAT(problem({1, 129}, 1), HasSubstr("microbatches: found 129, expected 1 to 128"));
}

TEST(Configuration, OneMistakeMakesOneProblemWithTheFieldAndTheWayOut) {
  const std::pair<std::string, const char*> cases[] = {
      {"train: {sead: 3}", R"(train.sead: unknown key; did you mean "seed"?)"},
      {"train: {dataloader: {pin_memroy: true}}", R"(did you mean "pin_memory"?)"},
      {"train: {optimizer: {lr: -1}}", "train.optimizer.lr: found -1, expected a number from 0 to 1000"},
      {"train: {optimizer: {lr: '0.1'}}", R"(train.optimizer.lr: found "0.1", expected a number)"},
      {"train: {optimizer: {type: sgd, momentum: 1}}", R"(type: "sgd" is not supported; did you mean "SGD"?)"},
      {"train: {optimizer: {type: Adamax}}", "type: Adamax is not implemented; use one of SGD, Adam, AdamW"},
      {"train: {optimizer: {type: Adam, amsgrad: true}}", "amsgrad: found true, but only false is implemented"},
      {"train: {optimizer: {type: Adam, momentum: 0.9}}", "train.optimizer.momentum: unknown key"},
      {"train: {optimizer: {type: Adam, betas: [0.9]}}", "betas: is a list of 1"},
      {"train: {optimizer: {nesterov: true}}", "train.optimizer.nesterov: needs a momentum"},
      {"train: {lr_scheduler: {type: StepLR}}", "train.lr_scheduler.step_size: is required"},
      {"train: {max_epochs: 1.5}", "train.max_epochs: found 1.5, expected a whole number"},
      {"train: {dataloader: null}", "train.dataloader.batch_size_per_gpu: is required"},
      {"train: {dataloader: {shuffle: 1}}", "train.dataloader.shuffle: found 1, expected true or false"},
      {"preprocessor: {type: x}", "preprocessor: is not implemented"},
      {hooks("{type: CheckpiontHook, interval: 1}"), R"(did you mean "CheckpointHook"?)"},
      {hooks("{type: PlateauLrSchedulerHook, metric_key: loss}"), "train.hooks[0].type: PlateauLrSchedulerHook is not"},
      {hooks("{type: TorchAMPOptimizerHook}, {type: ApexAMPOptimizerHook}"), "train.hooks[1].type: this is the second"},
      {hooks("{type: TorchAMPOptimizerHook, dtype: bfloat16, loss_scale: 2}"), "is never scaled"},
      {hooks("{type: TensorboardHook, interval: 1}"), "train.hooks[0].interval: the curves"},
      {hooks("{type: EarlyStopHook}"), "train.hooks[0].metric_key: is required"},
      {hooks("{type: EarlyStopHook, metric_key: f1}"), "metric_key: the evaluation gives no f1; use loss or accuracy"},
      {hooks("{type: EarlyStopHook, metric_key: binary-f1}") + "evaluation: {metrics: f1}", "gives no binary-f1"},
      {hooks("{type: EarlyStopHook, metric_key: loss, by_epoch: false}"), "must be that of evaluation.period"},
      {"{evaluation: null, train: {checkpoint: {best: {metric_key: loss}}}}", "train.checkpoint.best: acts on the"},
      {"model: {type: gtp2, n_layer: 2}", R"(did you mean "gpt2"?)"},
      {"model: {layers: [784, 0, 10]}", "model.layers[1]: found 0"},
      {"model: {layers: [784]}", "model.layers: has 1 entries"},
      {"model: {layers: [1000000, 1000000]}", "narrow the layers"},
      {layers("null", "{type: Flatten}, {type: Linear, out_features: 2}"), "layers[0]: Flatten comes first"},
      {layers("[1, 4, 4]", "{type: Linear, out_features: 2}"), "put Flatten before it"},
      {layers("[16]", "{type: Conv2d, out_channels: 2, kernel_size: 3}"), "Conv2d takes images"},
      {layers("[1, 4, 4]", "{type: Conv2d, out_channels: 2, kernel_size: 5}"), "the images are only 4 by 4"},
      {layers("[1, 4, 4]", "{type: Conv2d, out_channels: 2, kernel_size: [1, 3]}"), "only a square"},
      {layers("[1, 4, 4]", "{type: MaxPool2d, kernel_size: 2, padding: 2}"), "at most half"},
      {layers("[1, 4, 4]", "{type: BatchNorm2d}"), "ends with images"},
      {layers("[3]", "{type: BatchNorm1d, num_features: 4}"), "num_features: found 4, but the layer gets 3"},
      {layers("[3]", "{type: Relu}, {type: BatchNorm1d, num_features: 4}"), R"(did you mean "ReLU"?)"},
      {layers("[3]", "{type: ReLU}"), "nothing to train"},
      {kGpt2 + "model: {n_head: 5}", "model.n_head: 5 heads do not divide the width of 768"},
      {kGpt2 + "model: {n_head: 4}", "the limit is 128"},
      {kGpt2 + "model: {n_embd: 4096, n_head: 32}", "at most 2 billion"},
      {kGpt2 + "task: fill-mask", "task: gpt2 does not do fill-mask; use text-generation"},
      {kGpt2 + "dataset: {type: text}", "dataset.tokenizer: is required"},
      {kGpt2 + "dataset: {sequence_length: 1025}", "only 1024 positions"},
      {kGpt2 + "evaluation: {metrics: f1}", "F1 is for classifiers"},
      {kBert + "model: {num_labels: 3}", "task: text-classification"},
      {kBert + "{task: text-classification, dataset: {type: text}}", "dataset.type: text does not suit"},
      {"dataset: idx", R"(dataset: found "idx", expected an object)"},
      {"dataset: {streaming: true}", "cannot be streamed"},
      {"{dataset: {type: csv, streaming: true}, evaluation: null}", "train.train_iters_per_epoch: is required"},
      {"{dataset: {type: csv, streaming: true}, train: {train_iters_per_epoch: 1}}",
       "val_iters_per_epoch: is required"},
      {"evaluation: {metrics: [accuracy, bleu]}", "evaluation.metrics[1]: \"bleu\" is not supported; use one of"},
  };
  for (const auto& [patch, expected] : cases) {
    std::vector<std::string> texts;
    for (const Problem& problem : validate(example(patch))) texts.push_back(problem.text());
    EXPECT_THAT(texts, ElementsAre(HasSubstr(expected))) << patch;
  }
}

TEST(Configuration, AMisspeltKeyComesBeforeTheMissingOne) {
  for (const char* patch : {"train: {max_epochs: null, max_epoch: 3}", "model: {type: null, typ: mlp}"}) {
    const Problems problems = validate(example(patch));
    ASSERT_EQ(problems.size(), 2) << patch;
    EXPECT_THAT(problems[0].message, HasSubstr("did you mean"));
    EXPECT_THAT(problems[1].message, HasSubstr("is required"));
  }
}

TEST(Configuration, AnyValueAnywhereIsEitherParsedOrRefused) {
  const json values = {nullptr, true, -1, 0, 3, 1e300, UINT64_MAX, "", "\xff", json::array(), json::object(), {1, "x"}};
  const std::string stop =
      hooks("{type: EarlyStopHook, metric_key: loss}, {type: TorchAMPOptimizerHook, loss_scale: 2}");
  std::mt19937 random(1);
  for (const json& whole : {example(stop), example(kCnn), example(kGpt2 + "model: {n_embd: 6, n_head: 2}")}) {
    const json leaves = whole.flatten();
    for (int trial = 0; trial < 500; ++trial) {
      json::json_pointer where(std::next(leaves.begin(), random() % leaves.size()).key());
      while (!where.empty() && random() % 3 == 0) where.pop_back();
      json document = whole;
      document[where] = values[random() % values.size()];
      if (validate(document).empty()) {
        EXPECT_GT(parse(document, {}).model.classes(), 0);
      } else {
        EXPECT_THROW(parse(document, {}), std::runtime_error);
      }
    }
  }
}

}  // namespace
}  // namespace trainyard::config
