#pragma once

#include <cstdint>
#include <vector>

#include "worker/backend/backend.h"
#include "worker/data/dataset.h"
#include "worker/data/sampler.h"

namespace trainyard::data {

struct Batch {
  backend::Tensor inputs;  // from 0 to 1
  backend::Tensor labels;
  std::int64_t globalCount = 0;  // the samples in this step's batches of all ranks
};

// Brings a rank's batches to its backend. Pixels travel as bytes, a quarter of their size as floats.
class Loader {
 public:
  Loader(backend::Backend& backend, const Dataset& dataset, const Sampling& sampling);

  std::int64_t batchesPerEpoch() const { return sampler_.batchesPerEpoch(); }
  std::int64_t maxRows() const { return sampler_.largestShare(); }

  // Valid until the next call. Both count from 0.
  Batch load(std::int64_t epoch, std::int64_t batch);

 private:
  backend::Backend& backend_;
  const Dataset& dataset_;
  Sampler sampler_;
  // The labels and then the pixels, so that one copy takes both.
  std::vector<std::uint8_t> gathered_;
  backend::Tensor uploaded_;
  backend::Tensor inputs_;
};

}  // namespace trainyard::data
