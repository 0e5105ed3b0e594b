#include "worker/config/readers.h"

namespace trainyard::config {

std::optional<Period::Unit> readStrategy(Section& in, const std::string& key) {
  const auto strategy = in.choice(key, {"by_epoch", "by_step", "no"});
  if (const auto byEpoch = in.flag("by_epoch")) return *byEpoch ? Period::Unit::Epoch : Period::Unit::Step;
  if (!strategy) return std::nullopt;
  if (strategy == "no") return Period::Unit::Never;
  return strategy == "by_epoch" ? Period::Unit::Epoch : Period::Unit::Step;
}

void readDataloader(Section& in, Need batchSize, Dataloader& loader) {
  set(loader.batchSize, in.integer("batch_size_per_gpu", {1, kLargestBatch}, batchSize));
  set(loader.workers, in.integer("workers_per_gpu", {0, 64}));
  set(loader.shuffle, in.flag("shuffle"));
  set(loader.dropLast, in.flag("drop_last"));
  in.ignore({"pin_memory", "persistent_workers", "prefetch_factor"});
}

void readTrain(Section& in, Draft& draft) {
  Train& train = draft.train;
  set(train.workDir, in.text("work_dir"));
  set(train.maxEpochs, in.integer("max_epochs", kCount, Need::Required));
  train.itersPerEpoch = in.integer("train_iters_per_epoch", kCount);
  if (draft.dataset.streaming && !in.has("train_iters_per_epoch")) {
    in.refuse("train_iters_per_epoch", "is required, since a stream has no length; set it to the steps of an epoch");
  }
  set(train.seed, in.integer("seed", {0, 0xFFFFFFFF}));

  // Every step computes the whole of a graph, so by default it takes the loss of all the nodes that it can.
  const Need batchSize = draft.dataset.kind == Dataset::Kind::Graph ? Need::Optional : Need::Required;
  train.dataloader.batchSize = kLargestBatch;
  in.section("dataloader", batchSize, [&](Section& loader) { readDataloader(loader, batchSize, train.dataloader); });

  if (in.flag("use_fp16").value_or(false)) train.precision = scaledFloat16();
  readHooks(in, draft);
  in.section("optimizer", Need::Required, [&](Section& optimizer) { readOptimizer(optimizer, train.optimizer); });
  in.section("lr_scheduler", Need::Optional, [&](Section& scheduler) { readScheduler(scheduler, draft); });
  if (draft.scheduleIsOff) train.scheduler = {};
}

}  // namespace trainyard::config
