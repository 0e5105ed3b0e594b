// What a file format has to provide for one split: its samples by number, or as a stream.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <variant>

#include "worker/data/batch.h"

namespace trainyard::data {

using Files = std::vector<std::filesystem::path>;

// The epoch of every evaluation, so that its masks stay the same.
constexpr std::int64_t kEvaluationEpoch = -1;

// Threads may share one.
class Samples {
 public:
  using NumberAt = std::function<std::int64_t(std::int64_t position)>;

  virtual ~Samples() = default;

  virtual std::int64_t size() const = 0;
  virtual std::uint32_t checksum() const = 0;
  virtual Batch gather(std::span<const std::int64_t> numbers, std::int64_t epoch) const = 0;
  // Step::labels of `count` samples.
  virtual std::optional<std::int64_t> labelsIn(std::int64_t count, const NumberAt&) const { return count; }
};

// One sample as it was read: not yet tokenized, masked or padded.
struct Sample {
  std::int64_t number = 0;  // its place in the split
  std::int32_t label = 0;
  std::vector<float> features;
  std::string text;
  std::string pair;
  std::vector<std::int32_t> tokens;  // a window and the token after it
};

// Makes batches of samples. Threads may share one.
class Collator {
 public:
  virtual ~Collator() = default;

  virtual Batch collate(std::span<const Sample> samples, std::int64_t epoch) const = 0;
  virtual std::optional<std::int64_t> labelsIn(std::span<const Sample> samples) const { return std::ssize(samples); }
};

// Fills in the next sample, all but its number. False at the end.
using ReadSample = std::function<bool(Sample&)>;

struct Stream {
  Files files;
  // Starts at the beginning. Once a stop is requested the reader throws, so that it never waits on a pipe in vain.
  std::function<ReadSample(const std::stop_token&)> open;
  std::shared_ptr<const Collator> collator;
};

using Source = std::variant<std::shared_ptr<const Samples>, Stream>;

// Opens the splits of one data set, which share their labels, columns and tokenizer.
using OpenSplit = std::function<Source(const Files&)>;

// The samples of each file in turn.
Stream streamOf(const Files& files,
                const std::function<ReadSample(const std::filesystem::path&, const std::stop_token&)>& openFile,
                std::shared_ptr<const Collator> collator);

}  // namespace trainyard::data
