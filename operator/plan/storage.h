#pragma once

#include "operator/api/job.h"
#include "operator/plan/variables.h"

namespace trainyard::plan {

inline constexpr const char* kToolsVolume = "trainyard-bin";
inline constexpr const char* kWorkerConfigFile = "worker.json";  // in the channel folder

struct Storage {
  nlohmann::json volumes;      // of the pod
  nlohmann::json mounts;       // of the trainer
  nlohmann::json usersMounts;  // those of `mounts` that show a claim or a ConfigMap
};

// `withTools` adds the volume that the init container copies trainyard-run to.
Storage storageOf(const api::Job& job, bool withTools);

// The variables that tell a program where its folders are.
Variables storageVariables(const api::Spec& spec);

}  // namespace trainyard::plan
