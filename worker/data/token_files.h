// Samples for GPT-2, from files of tokens: bare, .npy, or with the header of llm.c. Each file is a run.
#pragma once

#include "worker/config/dataset.h"
#include "worker/data/windows.h"

namespace trainyard::data {

OpenSplit tokenFileSplits(const config::Dataset& dataset, const Windows& windows);

}  // namespace trainyard::data
