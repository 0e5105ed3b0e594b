// BERT's batches.
#pragma once

#include "worker/data/source.h"
#include "worker/text/word_piece.h"

namespace trainyard::data {

struct Sentences {
  std::int64_t maxLength = 0;
  bool pairs = false;
  std::optional<double> maskProbability;  // unset for classification
  std::int64_t seed = 0;
};

std::shared_ptr<const Collator> sentenceCollator(text::WordPiece tokenizer, const Sentences& options);

}  // namespace trainyard::data
