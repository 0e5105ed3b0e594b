#include "operator/plan/merge.h"

#include <algorithm>
#include <map>

#include "common/json_fields.h"

namespace trainyard::plan {
namespace {

using nlohmann::json;

struct ListRule {
  const char* key;  // null: items are only ever added
  bool whole;       // mixing two items would give one with two sources
};

const std::map<std::string, ListRule> kListRules{
    {"containers", {"name", false}},
    {"initContainers", {"name", false}},
    {"env", {"name", true}},
    {"envFrom", {nullptr, true}},
    {"volumes", {"name", true}},
    {"volumeMounts", {"mountPath", true}},
    {"volumeDevices", {"devicePath", false}},
    {"ports", {"containerPort", false}},
    {"imagePullSecrets", {"name", false}},
    {"hostAliases", {"ip", false}},
    {"resourceClaims", {"name", true}},
    {"schedulingGates", {"name", false}},
    {"topologySpreadConstraints", {"topologyKey", false}},
    {"tolerations", {nullptr, true}},
};

bool removes(const json& patch) { return patch.is_null() || textAt(patch, "$patch") == "delete"; }

void mergeValue(json& base, const json& patch, const std::string& field);

void mergeList(json& list, const json& patch, const ListRule& rule) {
  if (!list.is_array()) list = json::array();
  // Only what was there before is matched: a patch may hold two spread constraints for one topology key.
  auto inherited = static_cast<std::ptrdiff_t>(rule.key == nullptr ? 0 : list.size());
  for (const json& item : patch) {
    const auto end = list.begin() + inherited;
    const auto match = std::find_if(list.begin(), end,
                                    [&](const json& old) { return member(old, rule.key) == member(item, rule.key); });
    if (match == end) {
      if (!removes(item)) mergeValue(list.emplace_back(), item, "");
    } else if (removes(item)) {
      list.erase(match);
      --inherited;
    } else {
      if (rule.whole) *match = nullptr;
      mergeValue(*match, item, "");
    }
  }
}

void mergeValue(json& base, const json& patch, const std::string& field) {
  if (const auto rule = kListRules.find(field); patch.is_array() && rule != kListRules.end()) {
    mergeList(base, patch, rule->second);
  } else if (patch.is_object()) {
    if (!base.is_object() || textAt(patch, "$patch") == "replace") base = json::object();
    for (const auto& [key, value] : patch.items()) {
      if (value.is_null() && kListRules.contains(key)) continue;  // `volumes:` with nothing under it
      if (removes(value)) {
        base.erase(key);
      } else if (key != "$patch") {
        mergeValue(base[key], value, key);
      }
    }
  } else {
    base = patch;
  }
}

}  // namespace

void mergePod(json& pod, const json& patch) {
  // An empty `spec:` in a template means nothing to add, not a pod without a spec.
  for (const char* part : {"metadata", "spec"}) {
    if (const json& value = member(patch, part); value.is_object()) mergeValue(pod[part], value, part);
  }
}

}  // namespace trainyard::plan
