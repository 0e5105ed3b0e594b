#include "worker/data/windows.h"

#include <algorithm>

#include "worker/backend/arithmetic.h"
#include "worker/data/refusal.h"

namespace trainyard::data {
namespace {

class WindowCollator : public Collator {
 public:
  explicit WindowCollator(std::int64_t length) : length_(length) {}

  std::optional<std::int64_t> labelsIn(std::span<const Sample> samples) const override {
    std::int64_t labels = 0;
    for (const Sample& sample : samples) labels += std::ssize(sample.tokens) - 1;
    return labels;
  }

  Batch collate(std::span<const Sample> samples, std::int64_t) const override {
    Batch batch{.rows = std::ssize(samples), .length = length_};
    batch.tokens.assign(batch.rows * length_, 0);
    batch.labels.assign(batch.rows * length_, backend::kIgnoredLabel);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      const text::Tokens& tokens = samples[row].tokens;
      std::copy(tokens.begin(), tokens.end() - 1, batch.tokens.begin() + row * length_);
      std::copy(tokens.begin() + 1, tokens.end(), batch.labels.begin() + row * length_);
    }
    return batch;
  }

 private:
  std::int64_t length_;
};

class MappedWindows : public Samples {
 public:
  MappedWindows(std::vector<TokenRun> runs, const Windows& windows) : runs_(std::move(runs)), windows_(windows) {
    for (const TokenRun& run : runs_) {
      starts_.push_back(starts_.back() + (labelsOf(run) + windows.length - 1) / windows.length);
    }
  }

  std::int64_t size() const override { return starts_.back(); }

  std::uint32_t checksum() const override {
    std::uint32_t sum = 0;
    for (const TokenRun& run : runs_) sum = checksumOf(run.bytes.view.substr(0, kChecksummedBytes), sum);
    return sum;
  }

  std::optional<std::int64_t> labelsIn(std::int64_t count, const NumberAt& numberAt) const override {
    std::int64_t labels = 0;
    for (std::int64_t i = 0; i < count; ++i) labels += locate(numberAt(i)).labels;
    return labels;
  }

  Batch gather(std::span<const std::int64_t> numbers, std::int64_t epoch) const override {
    std::vector<Sample> samples;
    for (const std::int64_t number : numbers) {
      const auto [run, first, labels] = locate(number);
      const std::string_view bytes = run.bytes.view.substr(first * run.element.size, (labels + 1) * run.element.size);
      appendTokens(run, bytes, first, windows_, samples.emplace_back().tokens);
    }
    return WindowCollator(windows_.length).collate(samples, epoch);
  }

 private:
  static constexpr std::size_t kChecksummedBytes = 64 << 10;  // of each of what may be a thousand shards

  struct Window {
    const TokenRun& run;
    std::int64_t first;
    std::int64_t labels;
  };

  static std::int64_t labelsOf(const TokenRun& run) {
    return std::max<std::int64_t>(0, std::ssize(run.bytes.view) / run.element.size - 1);
  }

  Window locate(std::int64_t number) const {
    const auto run = std::upper_bound(starts_.begin(), starts_.end(), number) - starts_.begin() - 1;
    const std::int64_t first = (number - starts_[run]) * windows_.length;
    return {runs_[run], first, std::min(windows_.length, labelsOf(runs_[run]) - first)};
  }

  std::vector<TokenRun> runs_;
  Windows windows_;
  std::vector<std::int64_t> starts_{0};  // the number of each run's first window, and then the count
};

}  // namespace

void appendTokens(const TokenRun& run, std::string_view bytes, std::int64_t first, const Windows& windows,
                  text::Tokens& tokens) {
  std::vector<std::int64_t> wide(bytes.size() / run.element.size);
  convert(run.element, bytes.data(), 1, std::ssize(wide), wide.data());
  const auto bad = std::find_if(wide.begin(), wide.end(), [&](auto id) { return id < 0 || id >= windows.vocabulary; });
  if (bad != wide.end()) {
    throw std::runtime_error("model.vocab_size: is " + std::to_string(windows.vocabulary) + " but " +
                             run.file.string() + " has the token " + std::to_string(*bad) + " at index " +
                             std::to_string(first + (bad - wide.begin())) +
                             "; raise it or, for a file without a header, check dataset.token_bytes");
  }
  tokens.insert(tokens.end(), wide.begin(), wide.end());
}

std::shared_ptr<const Samples> windowsOf(std::vector<TokenRun> runs, const Windows& windows) {
  return std::make_shared<MappedWindows>(std::move(runs), windows);
}

ReadSample windowsOf(ReadTokens read, const Windows& windows) {
  return [read = std::move(read), length = windows.length, tokens = text::Tokens(), used = std::int64_t{0},
          more = true](Sample& sample) mutable {
    while (more && std::ssize(tokens) - used <= length) {
      tokens.erase(tokens.begin(), tokens.begin() + used);
      used = 0;
      more = read(tokens);
    }
    const std::int64_t labels = std::min(length, std::ssize(tokens) - used - 1);
    if (labels <= 0) return false;
    sample.tokens.assign(tokens.begin() + used, tokens.begin() + used + labels + 1);
    used += labels;
    return true;
  };
}

std::shared_ptr<const Collator> windowCollator(const Windows& windows) {
  return std::make_shared<WindowCollator>(windows.length);
}

}  // namespace trainyard::data
