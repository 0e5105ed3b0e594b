#include "worker/config/config.h"

#include <stdexcept>

#include "common/text.h"
#include "worker/config/readers.h"

namespace trainyard::config {
namespace {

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
  return draft;
}

// `blocks` is 0 if it is not known.
Problems check(const Pipeline& pipeline, std::int64_t ranks, std::int64_t blocks, std::int64_t batchSize) {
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
  return check(pipeline, ranks, configuration.model.blocks(), configuration.train.dataloader.batchSize);
}

Problems validate(const nlohmann::json& configuration, const Pipeline& pipeline, std::int64_t ranks) {
  const Draft draft = read(configuration, nullptr);
  if (!draft.problems.empty()) return {};
  return check(pipeline, ranks, draft.model.value().blocks(), draft.train.dataloader.batchSize);
}

}  // namespace trainyard::config
