#include <re2/re2.h>

#include "common/json_fields.h"
#include "operator/api/names.h"
#include "operator/api/quantity.h"
#include "operator/api/validate.h"

namespace trainyard::api {
namespace {

using nlohmann::json;

// Empty if nothing is wrong.
std::string faultOf(const std::string& resource, const json& amount) {
  if (isDevice(resource)) {
    return RE2::FullMatch(amount.dump(), R"("?[0-9]{1,6}"?)")
               ? ""
               : "found " + amount.dump() + ", but devices are counted in whole numbers";
  }
  if (!RE2::FullMatch(resource, "cpu|memory|ephemeral-storage|hugepages-.+")) {
    return "unknown resource; use cpu, memory, ephemeral-storage, hugepages-<size> or a device such as nvidia.com/gpu";
  }
  return parseQuantity(amount) ? "" : "found " + amount.dump() + ", but it must be a quantity such as 2, 500m or 16Gi";
}

}  // namespace

Problems validateResources(const json& resources, const std::string& path) {
  Problems problems;
  const auto field = [&](const char* list, const std::string& resource) { return path + "." + list + "." + resource; };
  for (const char* list : {"limits", "requests"}) {
    for (const auto& [resource, amount] : member(resources, list).items()) {
      if (amount.is_null()) continue;  // in a template it takes the resource away
      if (auto fault = faultOf(resource, amount); !fault.empty()) problems.push_back({field(list, resource), fault});
    }
  }
  for (const auto& [resource, request] : member(resources, "requests").items()) {
    const json& limit = member(resources, "limits", resource.c_str());
    const double most = parseQuantity(limit).value_or(0);
    // The margin is for one amount in two units, such as 0.7 and 700m.
    if (most > 0 && parseQuantity(request).value_or(0) > most * (1 + 1e-12)) {
      problems.push_back({field("requests", resource), "found " + request.dump() + ", which is above the limit of " +
                                                           limit.dump() + "; lower it, or raise the limit"});
    }
  }
  return problems;
}

}  // namespace trainyard::api
