// Every replica reads the whole stream and keeps its share, so all agree on the batches without a word between them.
#include <algorithm>

#include "worker/data/random.h"
#include "worker/data/refusal.h"
#include "worker/data/steps.h"
#include "worker/data/storage.h"

namespace trainyard::data {
namespace {

constexpr std::size_t kBufferedSamples = 10'000;
constexpr std::size_t kBufferedBytes = 64 << 20;
constexpr std::size_t kChecksummedBytes = 64 << 10;
constexpr std::int64_t kUnbounded = INT32_MAX;

std::size_t bytesOf(const Sample& sample) {
  return sample.text.size() + sample.pair.size() + 4 * (sample.features.size() + sample.tokens.size());
}

[[noreturn]] void refuseEmpty(const Stream& stream) { refuse(stream.files[0], "holds no samples; add some"); }

// Once through the stream. To shuffle, each sample is drawn from a buffer that the stream keeps full.
class Pass {
 public:
  Pass(ReadSample read, bool shuffle, const Random& random)
      : read_(std::move(read)), capacity_(shuffle ? kBufferedSamples : 1), random_(random) {}

  std::int64_t samplesRead() const { return samplesRead_; }

  // Fewer only at the end.
  std::vector<Sample> take(std::int64_t count) {
    std::vector<Sample> samples;
    while (std::ssize(samples) < count && fill()) {
      std::swap(buffer_[random_.below(std::ssize(buffer_))], buffer_.back());
      bytes_ -= bytesOf(buffer_.back());
      samples.push_back(std::move(buffer_.back()));
      buffer_.pop_back();
    }
    return samples;
  }

 private:
  bool fill() {
    while (read_ && buffer_.size() < capacity_ && bytes_ < kBufferedBytes) {
      if (Sample sample{samplesRead_}; read_(sample)) {
        ++samplesRead_;
        bytes_ += bytesOf(buffer_.emplace_back(std::move(sample)));
      } else {
        read_ = nullptr;  // closes a pipe, so that its writer can start over
      }
    }
    return !buffer_.empty();
  }

  ReadSample read_;
  std::size_t capacity_;
  Random random_;
  std::vector<Sample> buffer_;
  std::size_t bytes_ = 0;
  std::int64_t samplesRead_ = 0;
};

class StreamCursor {
 public:
  StreamCursor(Stream stream, const Batching& batching, std::int64_t first, std::stop_token stop)
      : stream_(std::move(stream)), batching_(batching), first_(first), stop_(std::move(stop)) {}

  Work operator()() {
    std::vector<Sample> samples;
    do {
      if (!batching_.training && step_ >= batching_.itersPerEpoch.value_or(kUnbounded)) return nullptr;
      samples = nextBatch();
      if (samples.empty()) return nullptr;
    } while (step_++ < first_);
    return [samples = std::move(samples), collator = stream_.collator, share = batching_.share, epoch = epoch()] {
      Step step = shareOf(std::ssize(samples), share, [&](std::int64_t first, std::int64_t rows) {
        return collator->collate(std::span(samples).subspan(first, rows), epoch);
      });
      step.labels = collator->labelsIn(samples);
      return step;
    };
  }

 private:
  // For order and masks, a pass stands for an epoch.
  std::int64_t epoch() const { return batching_.training ? passes_ : kEvaluationEpoch; }

  std::vector<Sample> nextBatch() {
    const std::int64_t least = batching_.dataloader.dropLast ? batching_.globalSize() : 1;
    for (;; ++passes_, pass_.reset()) {
      if (!pass_) {
        const Random random(Random::Use::Order, batching_.seed, epoch());
        pass_.emplace(stream_.open(stop_), batching_.dataloader.shuffle, random);
      }
      std::vector<Sample> samples = pass_->take(batching_.globalSize());
      if (std::ssize(samples) >= least) return samples;
      if (pass_->samplesRead() == 0) refuseEmpty(stream_);
      if (pass_->samplesRead() < least) refuseDropLast(batching_);
      if (!batching_.training) return {};
    }
  }

  Stream stream_;
  Batching batching_;
  std::int64_t first_;
  std::stop_token stop_;
  std::int64_t step_ = 0;
  std::int64_t passes_ = 0;
  std::optional<Pass> pass_;
};

std::string fingerprintOf(const Files& files) {
  std::uintmax_t bytes = 0;
  for (const auto& file : files) bytes += file_size(file);
  std::string start;
  for (ByteStream stream(files[0]); start.size() < kChecksummedBytes && stream.readMore(start);) continue;
  return "a stream of " + std::to_string(bytes) + " bytes with checksum " +
         std::to_string(checksumOf(start.substr(0, kChecksummedBytes)));
}

}  // namespace

Steps stepsOf(const Stream& stream, const Batching& batching) {
  if (batching.training && !batching.itersPerEpoch) {
    throw std::runtime_error("train.train_iters_per_epoch: is required with dataset.streaming");
  }
  const bool piped = std::any_of(stream.files.begin(), stream.files.end(), [](auto& file) { return is_fifo(file); });
  // A wrong header should not wait for the first evaluation to show.
  if (Sample sample; !piped && !stream.open({})(sample)) refuseEmpty(stream);
  const auto from = [=](std::int64_t step, const std::stop_token& stop) -> Cursor {
    return StreamCursor(stream, batching, step, stop);
  };
  return {std::nullopt, batching.itersPerEpoch.value_or(kUnbounded),
          piped ? "a stream from a pipe" : fingerprintOf(stream.files), from};
}

}  // namespace trainyard::data
