#include "operator/api/object.h"

#include <algorithm>
#include <array>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"

namespace trainyard::api {

using nlohmann::json;

Identity readIdentity(const json& object, const std::string& kind) {
  const json& metadata = member(object, "metadata");
  Identity identity{.kind = kind,
                    .name = textAt(metadata, "name"),
                    .namespaceName = textAt(metadata, "namespace"),
                    .uid = textAt(metadata, "uid"),
                    .resourceVersion = textAt(metadata, "resourceVersion"),
                    .deleting = !member(metadata, "deletionTimestamp").is_null()};
  readMember(metadata, "generation", identity.generation);
  return identity;
}

std::string controllerOf(const json& object) {
  for (const json& owner : member(object, "metadata", "ownerReferences")) {
    if (member(owner, "controller") == true) return textAt(owner, "uid");
  }
  return "";
}

json ownerReference(const Identity& owner) {
  return {{"apiVersion", kApiVersion}, {"kind", owner.kind}, {"name", owner.name}, {"uid", owner.uid}};
}

json ownedMetadata(const Identity& owner, const char* label, const std::string& name) {
  json metadata{{"name", name}, {"labels", {{label, owner.name}}}};
  writeMember(metadata, "namespace", owner.namespaceName);
  if (!owner.uid.empty()) {
    json reference = ownerReference(owner);
    reference.update({{"controller", true}, {"blockOwnerDeletion", true}});
    metadata["ownerReferences"].push_back(std::move(reference));
  }
  return metadata;
}

void from_json(const json& object, Condition& condition) {
  readMember(object, "type", condition.type);
  condition.holds = textAt(object, "status") == "True";
  readMember(object, "reason", condition.reason);
  readMember(object, "message", condition.message);
  condition.lastTransitionTime = parseTime(textAt(object, "lastTransitionTime")).value_or(Time());
}

void to_json(json& object, const Condition& condition) {
  object["type"] = condition.type;
  object["status"] = condition.holds ? "True" : "False";
  object["reason"] = condition.reason;
  object["message"] = condition.message;
  object["lastTransitionTime"] = formatTime(condition.lastTransitionTime);
}

void setConditions(std::vector<Condition>& conditions, const std::vector<std::pair<std::string, bool>>& wanted,
                   const std::string& reason, const std::string& message, Time now) {
  const Time stamp = std::chrono::floor<std::chrono::seconds>(now);
  std::vector<Condition> next;
  for (const auto& [type, holds] : wanted) {
    const auto old = std::ranges::find(conditions, type, &Condition::type);
    const bool unchanged = old != conditions.end() && old->holds == holds;
    next.push_back({.type = type,
                    .holds = holds,
                    .reason = reason,
                    .message = holds ? message : "",
                    .lastTransitionTime = unchanged ? old->lastTransitionTime : stamp});
  }
  conditions = std::move(next);
}

std::string reasonOf(const std::vector<Condition>& conditions, const std::string& type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found != conditions.end() && found->holds ? found->reason : "";
}

std::string statusLine(const std::string& text) {
  constexpr std::size_t kMaxBytes = 1024;
  return printable(shorten(text, kMaxBytes));
}

bool Location::namesArchive() const {
  const std::string name = uri.starts_with("http") ? uri.substr(0, uri.find('?')) : uri + subPath;
  return std::ranges::any_of(std::array{".tar.gz", ".tgz", ".tar", ".zip"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

constexpr std::string_view kClaimScheme = "pvc://";

std::string Location::address() const {
  return uri.empty() ? std::string(kClaimScheme) + claimName + "/" + subPath : uri;
}

Location Location::at(const std::string& address) {
  if (!address.starts_with(kClaimScheme)) return {.uri = address};
  const std::string rest = address.substr(kClaimScheme.size());
  const std::size_t slash = rest.find('/');
  return {.claimName = rest.substr(0, slash), .subPath = slash == std::string::npos ? "" : rest.substr(slash + 1)};
}

void from_json(const json& object, Location& location) {
  readMember(object, "uri", location.uri);
  readMember(object, "secretName", location.secretName);
  readMember(object, "claimName", location.claimName);
  readMember(object, "subPath", location.subPath);
  readMember(object, "configMapName", location.configMapName);
}

}  // namespace trainyard::api
