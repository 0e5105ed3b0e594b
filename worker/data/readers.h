// Which reader serves which model and type of data.
#pragma once

#include "worker/data/data.h"
#include "worker/data/splits.h"

namespace trainyard::data {

// For every model but a GCN. At least one split has files. Also fills in the label names and tokenizer files of `data`.
OpenSplit chooseReader(const config::Configuration& configuration, const std::filesystem::path& folder,
                       const SplitFiles& files, Data& data);

}  // namespace trainyard::data
