// How a split's samples become steps.
#pragma once

#include "worker/config/train.h"
#include "worker/data/data.h"
#include "worker/data/source.h"

namespace trainyard::data {

struct Batching {
  config::Dataloader dataloader;
  std::optional<std::int64_t> itersPerEpoch;
  std::int64_t seed = 0;
  Share share;
  bool training = true;

  std::int64_t globalSize() const { return dataloader.batchSize * share.replicas; }
  // Of the configuration.
  std::string section() const { return training ? "train" : "evaluation"; }
};

// The costly part of a step. Any thread may do it.
using Work = std::function<Step()>;

// Each call gives the next step's work, and none at the end of an evaluation. One thread calls it at a time.
using Cursor = std::function<Work()>;

struct Steps {
  std::optional<std::int64_t> samples;
  std::int64_t count = 0;
  std::string fingerprint;
  // Returns at once; a stream is wound forward by the cursor's first call.
  std::function<Cursor(std::int64_t step, const std::stop_token&)> from;
};

// Both throw if the split would have no step.
Steps stepsOf(const std::shared_ptr<const Samples>& samples, const Batching& batching);
Steps stepsOf(const Stream& stream, const Batching& batching);

// This replica's part of a global batch. `gather` makes a batch of the samples at `rows` positions from `first`.
Step shareOf(std::int64_t samples, const Share& share,
             const std::function<Batch(std::int64_t first, std::int64_t rows)>& gather);

[[noreturn]] void refuseDropLast(const Batching& batching);

}  // namespace trainyard::data
