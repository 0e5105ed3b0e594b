// GPT-2's batches: runs of tokens, cut into windows in which each token's label is the next. So every token but a
// run's first is a label once. A run's last window is padded with ignored labels.
#pragma once

#include "worker/data/npy.h"
#include "worker/data/source.h"
#include "worker/data/storage.h"
#include "worker/text/vocabulary.h"

namespace trainyard::data {

struct Windows {
  std::int64_t length = 0;
  std::int64_t vocabulary = 0;
};

struct TokenRun {
  std::filesystem::path file;
  Bytes bytes;
  Element element;
};

// Appends the run's tokens in `bytes`, of which the first has the index `first`. Throws if the model lacks one.
void appendTokens(const TokenRun& run, std::string_view bytes, std::int64_t first, const Windows& windows,
                  text::Tokens& tokens);

std::shared_ptr<const Samples> windowsOf(std::vector<TokenRun> runs, const Windows& windows);

// Appends more of a run. False at its end.
using ReadTokens = std::function<bool(text::Tokens&)>;

ReadSample windowsOf(ReadTokens read, const Windows& windows);
std::shared_ptr<const Collator> windowCollator(const Windows& windows);

}  // namespace trainyard::data
