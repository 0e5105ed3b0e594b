// Samples for BERT: lines of text, rows of a table, or JSON Lines.
#pragma once

#include "worker/config/dataset.h"
#include "worker/data/labels.h"
#include "worker/data/source.h"

namespace trainyard::data {

// Gives `labels` the words in the label column.
void learnTextLabels(const config::Dataset& dataset, const Files& files, bool fromTraining, Labels& labels);

// Without `labels`, as for masked language modelling, rows that have no text are passed over.
OpenSplit textRowSplits(const config::Dataset& dataset, const std::optional<Labels>& labels,
                        const std::shared_ptr<const Collator>& collator);

}  // namespace trainyard::data
