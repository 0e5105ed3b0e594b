// Which files belong to which split.
#pragma once

#include <array>
#include <optional>
#include <set>

#include "worker/config/dataset.h"
#include "worker/data/source.h"

namespace trainyard::data {

enum Split { kTrain, kValidation, kTest };

// By Split. Empty for one that is not there.
using SplitFiles = std::array<Files, 3>;

// Sorted, without hidden files or the gzipped twin of a plain one.
std::vector<std::string> namesIn(const std::filesystem::path& folder);

// The runs of letters and of digits in a name, in lower case.
std::vector<std::string> wordsOf(const std::string& name);

// As "valid" and "wiki.train.raw" do.
std::optional<Split> splitNamedBy(const std::string& name);

// For IDX and .npy these are the files of images or features, without those of labels.
SplitFiles findSplits(const config::Dataset& dataset, const std::filesystem::path& folder, std::int64_t replica);

// The file of labels beside one of images or features.
std::filesystem::path labelsBeside(const std::filesystem::path& features);

// For kTrain or, since either of the others serves, kValidation.
[[noreturn]] void refuseMissing(const config::Dataset& dataset, const std::filesystem::path& folder, Split split);

}  // namespace trainyard::data
