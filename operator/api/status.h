// A TrainingJob's status as a value. crds/trainingjobs.yaml describes each field.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/time.h"

namespace trainyard::api {

// Pending and Restarting both mean that `attempt` has not been ordered to run; Running means that it has.
enum class Phase { New, Pending, Running, Restarting, Succeeded, Failed };

std::string_view name(Phase phase);

struct Condition {
  std::string type;
  bool holds = false;
  std::string reason;
  std::string message;
  Time lastTransitionTime;

  bool operator==(const Condition&) const = default;
};

struct Resolved {
  std::string image;
  int processesPerNode = 0;

  bool operator==(const Resolved&) const = default;
};

struct Progress {
  std::optional<std::int64_t> epoch;
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> totalSteps;
  std::optional<std::int64_t> etaSeconds;
  std::string summary;

  bool operator==(const Progress&) const = default;
};

struct Failure {
  int attempt = 0;
  Time time;
  std::string reason;
  std::optional<int> rank;
  std::string pod;
  std::string node;
  std::optional<int> exitCode;
  std::string message;
  std::string logTail;

  bool operator==(const Failure&) const = default;
};

// Its times are whole seconds, so that a status equals itself once stored.
struct Status {
  std::int64_t observedGeneration = -1;
  Phase phase = Phase::New;
  std::string message;
  std::vector<Condition> conditions;
  int attempt = 0;
  int restarts = 0;
  std::vector<std::string> members;
  Resolved resolved;
  Progress progress;
  std::map<std::string, std::string> metrics;
  std::vector<Failure> failures;
  std::optional<Time> startTime;
  std::optional<Time> completionTime;
  std::string modelArtifacts;

  bool finished() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  bool operator==(const Status&) const = default;
};

Status parseStatus(const nlohmann::json& object);
nlohmann::json toJson(const Status& status);

}  // namespace trainyard::api
