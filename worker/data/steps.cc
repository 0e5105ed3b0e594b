#include "worker/data/steps.h"

#include <stdexcept>

#include "worker/backend/arithmetic.h"
#include "worker/data/random.h"

namespace trainyard::data {
namespace {

Step stepAt(const Samples& samples, const Batching& batching, std::int64_t epoch, std::int64_t batch) {
  const std::int64_t start = batch * batching.globalSize();
  const std::int64_t count = std::min(batching.globalSize(), samples.size() - start);
  const Permutation shuffled(samples.size(), Random(Random::Use::Order, batching.seed, epoch));
  const auto numberAt = [&](std::int64_t at) {
    return batching.dataloader.shuffle ? shuffled(start + at) : start + at;
  };
  Step step = shareOf(count, batching.share, [&](std::int64_t first, std::int64_t rows) {
    std::vector<std::int64_t> numbers(rows);
    for (std::int64_t row = 0; row < rows; ++row) numbers[row] = numberAt(first + row);
    return samples.gather(numbers, epoch);
  });
  step.labels = samples.labelsIn(count, numberAt);
  return step;
}

}  // namespace

Steps stepsOf(const std::shared_ptr<const Samples>& samples, const Batching& batching) {
  const std::int64_t size = samples->size();
  const std::int64_t global = batching.globalSize();
  const std::int64_t batches = (size + (batching.dataloader.dropLast ? 0 : global - 1)) / global;
  if (batches == 0) refuseDropLast(batching);
  const std::int64_t count = std::min(batches, batching.itersPerEpoch.value_or(batches));

  const auto from = [=](std::int64_t next, const std::stop_token&) -> Cursor {
    return [=]() mutable -> Work {
      const std::int64_t step = next++;
      if (!batching.training && step >= count) return nullptr;
      const std::int64_t epoch = batching.training ? step / count : kEvaluationEpoch;
      return [samples, batching, epoch, batch = step % count] { return stepAt(*samples, batching, epoch, batch); };
    };
  };
  return {size, count, std::to_string(size) + " samples with checksum " + std::to_string(samples->checksum()), from};
}

Step shareOf(std::int64_t samples, const Share& share,
             const std::function<Batch(std::int64_t first, std::int64_t rows)>& gather) {
  const std::int64_t runs = share.replicas * share.microbatches;
  Step step{.samples = samples};
  for (std::int64_t run = share.replica * share.microbatches; run < (share.replica + 1) * share.microbatches; ++run) {
    const std::int64_t first = run * (samples / runs) + std::min(run, samples % runs);
    const std::int64_t rows = samples / runs + (run < samples % runs);
    Batch& batch = step.microbatches.emplace_back(rows > 0 ? gather(first, rows) : gather(0, 1));
    batch.firstSample = first;
    batch.filler = rows == 0;
    if (batch.filler) std::fill(batch.labels.begin(), batch.labels.end(), backend::kIgnoredLabel);
  }
  return step;
}

void refuseDropLast(const Batching& batching) {
  throw std::runtime_error(batching.section() +
                           ".dataloader.drop_last: leaves nothing, since the data is less than one batch for each "
                           "rank; turn it off or lower batch_size_per_gpu");
}

}  // namespace trainyard::data
