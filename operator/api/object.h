// What the three resources have in common.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

#include "common/time.h"

namespace trainyard::api {

struct Identity {
  std::string kind;
  std::string name;
  std::string namespaceName;
  std::string uid;
  std::string resourceVersion;
  std::int64_t generation = 0;
  bool deleting = false;
};

Identity readIdentity(const nlohmann::json& object, const std::string& kind);

// The uid of what controls `object`; empty if nothing does.
std::string controllerOf(const nlohmann::json& object);

// To one of our resources, which does not control the object that holds it.
nlohmann::json ownerReference(const Identity& owner);

// For an object that goes when `owner` goes, and whose `label` names it.
nlohmann::json ownedMetadata(const Identity& owner, const char* label, const std::string& name);

struct Condition {
  std::string type;
  bool holds = false;
  std::string reason;
  std::string message;
  Time lastTransitionTime;

  bool operator==(const Condition&) const = default;
};

void from_json(const nlohmann::json& object, Condition& condition);
void to_json(nlohmann::json& object, const Condition& condition);

// Replaces all at once, so that no two can disagree. Those that hold get the message.
void setConditions(std::vector<Condition>& conditions, const std::vector<std::pair<std::string, bool>>& wanted,
                   const std::string& reason, const std::string& message, Time now);

// The reason of that condition if it holds, else nothing.
std::string reasonOf(const std::vector<Condition>& conditions, const std::string& type);

struct Event {
  bool warning = false;
  std::string reason;
  std::string message;
};

// As a status may hold it.
std::string statusLine(const std::string& text);

// An address, a folder of a claim, or a ConfigMap.
struct Location {
  std::string uri;
  std::string secretName;
  std::string claimName;
  std::string subPath;
  std::string configMapName;

  // Whether its name ends as an archive's does.
  bool namesArchive() const;

  // The uri, or "pvc://CLAIM/PATH".
  std::string address() const;
  static Location at(const std::string& address);
};

void from_json(const nlohmann::json& object, Location& location);

}  // namespace trainyard::api
