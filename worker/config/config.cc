#include "worker/config/config.h"

#include <algorithm>
#include <stdexcept>

#include "common/text.h"
#include "worker/config/readers.h"

namespace trainyard::config {
namespace {

// A batch norm of one value has no spread, and gives its bias whatever comes in.
bool needsTwoSamples(const Model& model) {
  const auto* sequential = std::get_if<Sequential>(&model.architecture);
  return sequential && std::ranges::any_of(sequential->layers, [](const Layer& layer) {
           return layer.kind == Layer::Kind::BatchNorm && layer.in.size() == layer.in.channels;
         });
}

Draft read(const nlohmann::json& document, const nlohmann::json* pretrained) {
  Draft draft{.pretrained = pretrained};
  Section::read(document, "", draft.problems, [&](Section& root) {
    readTask(root, draft);
    root.section("model", Need::Required, [&](Section& in) { readModel(in, draft); });
    root.section("dataset", Need::Required, [&](Section& in) { readDataset(in, draft); });
    root.section("train", Need::Required, [&](Section& in) { readTrain(in, draft); });
    readEvaluation(root, draft);
    root.ignore({"framework", "pipeline"});
    root.lacks("preprocessor", "describe the data under dataset");
    root.lacks("parallel", "the launcher and --partitions decide how the ranks share the work");
  });
  if (draft.problems.empty() && draft.train.dataloader.batchSize == 1 && needsTwoSamples(draft.model.value())) {
    draft.problems.push_back(
        {"train.dataloader.batch_size_per_gpu", "is 1, but a batch norm needs 2 samples; raise it"});
  }
  return draft;
}

Problems check(const Pipeline& pipeline, std::int64_t ranks, const Model& model, std::int64_t batchSize) {
  const std::int64_t blocks = model.blocks();  // 0 if only the weights know
  Problems problems;
  const std::string partitions = "found " + std::to_string(pipeline.partitions);
  if (pipeline.partitions < 1 || ranks % pipeline.partitions != 0) {
    problems.push_back({"partitions", partitions + ", which does not divide the " + counted(ranks, "rank") +
                                          "; change it, or the number of processes"});
  } else if (blocks > 0 && pipeline.partitions > blocks) {
    problems.push_back({"partitions", partitions + ", but the model can be cut into at most " +
                                          counted(blocks, "part") + "; use fewer"});
  }
  if (pipeline.microbatches < 1 || pipeline.microbatches > batchSize) {
    problems.push_back({"microbatches", "found " + std::to_string(pipeline.microbatches) + ", expected 1 to " +
                                            std::to_string(batchSize) +
                                            ", which is train.dataloader.batch_size_per_gpu"});
  } else if (batchSize / pipeline.microbatches < 2 && needsTwoSamples(model)) {
    problems.push_back({"microbatches", "leaves one sample in a part, but a batch norm needs 2; use at most " +
                                            std::to_string(batchSize / 2)});
  }
  return problems;
}

}  // namespace

Problems validate(const nlohmann::json& configuration) { return read(configuration, nullptr).problems; }

Configuration parse(const nlohmann::json& configuration, const nlohmann::json& pretrained) {
  const Draft draft = read(configuration, &pretrained);
  if (draft.problems.empty()) return {draft.model.value(), draft.dataset, draft.train, draft.evaluation};
  Names texts;
  for (const Problem& problem : draft.problems) texts.push_back(problem.text());
  throw std::runtime_error(join(texts, " | "));
}

Problems validate(const Configuration& configuration, const Pipeline& pipeline, std::int64_t ranks) {
  return check(pipeline, ranks, configuration.model, configuration.train.dataloader.batchSize);
}

Problems validate(const nlohmann::json& configuration, const Pipeline& pipeline, std::int64_t ranks) {
  const Draft draft = read(configuration, nullptr);
  if (!draft.problems.empty()) return {};
  return check(pipeline, ranks, draft.model.value(), draft.train.dataloader.batchSize);
}

}  // namespace trainyard::config
