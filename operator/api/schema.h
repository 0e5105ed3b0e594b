#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/problem.h"

namespace trainyard::api {

// Does offline what the API server does with the CRD's schema: drops nulls, fills in defaults, and finds unknown
// fields, wrong types and values out of bounds. CEL rules are left to checkRules.
Problems applySchema(nlohmann::json& job);

}  // namespace trainyard::api
