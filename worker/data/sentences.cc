#include "worker/data/sentences.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/backend/arithmetic.h"
#include "worker/data/random.h"

namespace trainyard::data {
namespace {

using Sequence = text::WordPiece::Sequence;

// Few distinct lengths, so that the backends' plans and graphs are used again.
constexpr std::int64_t kLengthMultiple = 16;

class SentenceCollator : public Collator {
 public:
  SentenceCollator(text::WordPiece tokenizer, const Sentences& options)
      : tokenizer_(std::move(tokenizer)), options_(options) {}

  std::optional<std::int64_t> labelsIn(std::span<const Sample> samples) const override {
    return options_.maskProbability ? std::nullopt : std::optional(std::ssize(samples));
  }

  Batch collate(std::span<const Sample> samples, std::int64_t epoch) const override {
    Batch batch{.rows = std::ssize(samples)};
    std::vector<Sequence> sequences;
    for (const Sample& sample : samples) {
      sequences.push_back(encode(sample));
      batch.lengths.push_back(static_cast<std::int32_t>(sequences.back().tokens.size()));
    }
    const std::int64_t longest = *std::max_element(batch.lengths.begin(), batch.lengths.end());
    batch.length = std::min(options_.maxLength, (longest + kLengthMultiple - 1) / kLengthMultiple * kLengthMultiple);
    batch.tokens.assign(batch.rows * batch.length, tokenizer_.special().pad);
    batch.tokenTypes.assign(batch.rows * batch.length, 0);

    for (std::int64_t row = 0; row < batch.rows; ++row) {
      const auto& [tokens, firstLength] = sequences[row];
      const std::int64_t start = row * batch.length;
      std::copy(tokens.begin(), tokens.end(), batch.tokens.begin() + start);
      std::fill_n(batch.tokenTypes.begin() + start + firstLength, std::ssize(tokens) - firstLength, 1);
      if (options_.maskProbability) {
        mask(batch, row, Random(Random::Use::Masks, options_.seed, epoch, samples[row].number));
      } else {
        batch.picked.push_back(static_cast<std::int32_t>(start));
        batch.labels.push_back(samples[row].label);
      }
    }
    if (options_.maskProbability) addSpares(batch);
    return batch;
  }

 private:
  bool maskable(std::int32_t token) const {
    const auto& special = tokenizer_.special();
    return token != special.cls && token != special.sep && token != special.pad;
  }

  Sequence encode(const Sample& sample) const {
    const auto second = options_.pairs ? std::optional<std::string_view>(sample.pair) : std::nullopt;
    Sequence sequence = tokenizer_.sequence(sample.text, second, options_.maxLength);
    const auto& tokens = sequence.tokens;
    if (!options_.maskProbability || std::any_of(tokens.begin(), tokens.end(), [&](auto t) { return maskable(t); })) {
      return sequence;
    }
    // Text of invisible characters alone would leave a step without a label.
    return {{tokenizer_.special().cls, tokenizer_.special().unknown, tokenizer_.special().sep}, 3};
  }

  std::int64_t masksAmong(std::int64_t tokens) const {
    return std::clamp<std::int64_t>(std::llround(*options_.maskProbability * static_cast<double>(tokens)), 1, tokens);
  }

  // A fixed share of the tokens, as in BERT's own code, so that the number of logits has a tight bound.
  void mask(Batch& batch, std::int64_t row, Random random) const {
    std::vector<std::int32_t> places(batch.lengths[row]);
    std::iota(places.begin(), places.end(), row * batch.length);
    std::erase_if(places, [&](std::int32_t place) { return !maskable(batch.tokens[place]); });
    const std::int64_t count = masksAmong(std::ssize(places));
    for (std::int64_t i = 0; i < count; ++i) std::swap(places[i], places[i + random.below(std::ssize(places) - i)]);
    places.resize(count);
    std::sort(places.begin(), places.end());
    for (const std::int32_t place : places) {
      std::int32_t& token = batch.tokens[place];
      batch.picked.push_back(place);
      batch.labels.push_back(token);
      const std::int64_t tenth = random.below(10);
      if (tenth < 8) token = tokenizer_.special().mask;
      if (tenth == 8) token = static_cast<std::int32_t>(random.below(tokenizer_.size()));
    }
  }

  // No token is picked twice, so a backward pass may write the rows' gradients without adding.
  void addSpares(Batch& batch) const {
    const std::size_t wanted = batch.rows * masksAmong(batch.length - 2);
    for (std::size_t place = 0, next = 0, masked = batch.picked.size(); batch.picked.size() < wanted; ++place) {
      if (next < masked && batch.picked[next] == static_cast<std::int32_t>(place)) {
        ++next;
      } else {
        batch.picked.push_back(static_cast<std::int32_t>(place));
      }
    }
    batch.labels.resize(wanted, backend::kIgnoredLabel);
  }

  text::WordPiece tokenizer_;
  Sentences options_;
};

}  // namespace

std::shared_ptr<const Collator> sentenceCollator(text::WordPiece tokenizer, const Sentences& options) {
  return std::make_shared<SentenceCollator>(std::move(tokenizer), options);
}

}  // namespace trainyard::data
