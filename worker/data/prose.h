// Samples for GPT-2, from text. A split is one run of documents, which are files or lines of JSON, with the
// end-of-text token between them or, if there is none, a line break.
#pragma once

#include "worker/config/dataset.h"
#include "worker/data/windows.h"
#include "worker/text/byte_pairs.h"

namespace trainyard::data {

// Unless it is streamed, a split is tokenized at once, and so may have at most 1 GiB.
OpenSplit proseSplits(const config::Dataset& dataset, text::BytePairs tokenizer, const Windows& windows);

}  // namespace trainyard::data
