// The file beside a checkpoint's weights: ModelScope's `meta`, and state_dicts for PyTorch's optimizer and scheduler.
#pragma once

#include <filesystem>

#include "worker/engine/snapshot.h"
#include "worker/nn/layout.h"
#include "worker/train/goals.h"
#include "worker/train/identity.h"
#include "worker/train/schedule.h"

namespace trainyard::train {

// With a snapshot, all that a run needs to go on. The order of the data, dropout and the rate follow from the step.
struct Progress {
  std::int64_t step = 0;
  Standing standing;
};

struct Checkpoint {
  Progress progress;
  engine::Snapshot snapshot;
};

// What is the same for all checkpoints of a run.
struct RunDescription {
  const nn::Layout& layout;
  const config::Train& train;
  Schedule schedule;
  Identity identity;
  std::int64_t microbatches;
  std::string evaluationData;
};

// The scheduler's count after this many steps.
std::int64_t schedulerSteps(const config::LrScheduler& scheduler, const Schedule& schedule, std::int64_t stepsDone);

void writeTrainerState(const std::filesystem::path& path, const RunDescription& run, const Checkpoint& checkpoint);

enum class Origin { ThisRun, Any };

// Leaves the weights empty. Throws, naming the file: std::invalid_argument if that is whole, but not for this run.
Checkpoint readTrainerState(const std::filesystem::path& path, const RunDescription& run, Origin origin);

}  // namespace trainyard::train
