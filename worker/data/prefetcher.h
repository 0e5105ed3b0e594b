#pragma once

#include "worker/data/steps.h"

namespace trainyard::data {

// A loader whose `workers` threads start at the first next(), and keep a few steps ahead. A stream has at least
// one.
std::unique_ptr<Loader> prefetch(Steps steps, std::int64_t workers);

}  // namespace trainyard::data
