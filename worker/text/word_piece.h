#pragma once

#include <optional>

#include "worker/text/vocabulary.h"

namespace trainyard::text {

// BERT's tokenizer, as Transformers has it. Threads may share one.
class WordPiece {
 public:
  struct Options {
    bool lowerCase = true;
    bool stripAccents = true;
    bool splitChinese = true;
  };

  struct Special {
    std::int32_t pad, unknown, cls, sep, mask;
  };

  struct Sequence {
    Tokens tokens;
    std::int64_t firstLength = 0;  // the tokens of type 0; the rest have type 1
  };

  // Throws if a special token is missing.
  WordPiece(Vocabulary vocabulary, const Options& options);

  std::int64_t size() const { return size_; }
  const Special& special() const { return special_; }

  Tokens encode(std::string_view text) const;
  // [CLS] first [SEP], or [CLS] first [SEP] second [SEP]. The longer text is cut first, so that all fits `maxLength`,
  // which must have room for the special tokens.
  Sequence sequence(std::string_view first, std::optional<std::string_view> second, std::int64_t maxLength) const;

 private:
  std::string normalize(std::string_view text) const;
  void encodeWords(std::string_view text, Tokens& tokens) const;
  void encodeWord(std::string_view word, Tokens& tokens) const;

  Options options_;
  std::int64_t size_;
  TextMap<std::int32_t> starts_;
  TextMap<std::int32_t> continuations_;  // without their ##
  std::vector<AddedToken> addedRaw_;
  std::vector<AddedToken> addedNormalized_;
  Special special_{};
};

}  // namespace trainyard::text
