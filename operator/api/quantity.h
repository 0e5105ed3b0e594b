#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace trainyard::api {

// The value of a Kubernetes quantity such as 2, "500m" or "1.5Gi". None if it is negative or not a quantity.
std::optional<double> parseQuantity(const nlohmann::json& quantity);

}  // namespace trainyard::api
