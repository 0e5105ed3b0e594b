#pragma once

#include <optional>

#include "common/problem.h"
#include "operator/api/job.h"

namespace trainyard::api {

struct Manifest {
  std::optional<Job> job;  // only if there are no problems
  Problems problems;
};

// Whether a document is meant as a TrainingJob, even if its kind or version is misspelt.
bool meantAsJob(const nlohmann::json& document);

// Takes a document as a user wrote it through all that the API server and the operator would check.
Manifest readManifest(nlohmann::json document);

}  // namespace trainyard::api
