#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace trainyard::data {

struct Sampling {
  std::int64_t batchSize = 1;  // of one rank
  int rank = 0;
  int worldSize = 1;
  std::optional<std::uint64_t> shuffleSeed;
  bool dropLast = false;
};

// Decides which samples a rank takes at each step. An epoch's order is cut into global batches, which are dealt out to
// the ranks like cards. So each sample counts once, and the result depends on the global batch, not on the ranks.
class Sampler {
 public:
  // Fills a rank's share of a last batch that does not divide evenly.
  static constexpr std::int32_t kPadding = -1;

  struct Share {
    std::span<const std::int32_t> samples;  // equally many on every rank; valid until the next call
    std::int64_t globalCount = 0;           // over all ranks, without padding
  };

  Sampler(std::int64_t samples, const Sampling& sampling);

  std::int64_t batchesPerEpoch() const;
  std::int64_t largestShare() const { return std::ssize(share_); }

  // Depends on its arguments alone, so a resumed run has no random state to restore. Both count from 0.
  Share share(std::int64_t epoch, std::int64_t batch);

 private:
  void arrange(std::int64_t epoch);

  Sampling sampling_;
  std::int64_t globalBatchSize_;
  std::vector<std::int32_t> order_;
  std::optional<std::int64_t> arrangedEpoch_;
  std::vector<std::int32_t> share_;
};

}  // namespace trainyard::data
