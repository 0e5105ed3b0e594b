#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <vector>

#include "worker/nn/parameters.h"
#include "worker/train/identity.h"

namespace trainyard::train {

// All that a run needs to go on. The order of the data follows from the step.
struct Snapshot {
  std::int64_t step = 0;
  std::vector<float> weights;
  std::vector<float> velocities;
};

// A folder of files named step_<n>.safetensors. Since each step has a name of its own, a pod of an earlier attempt that
// is still running somewhere can never replace or remove later progress.
class Checkpoints {
 public:
  Checkpoints(std::filesystem::path folder, nn::Layout layout, Identity identity);

  std::filesystem::path pathOf(std::int64_t step) const;

  // Throws, with the way out, if the newest is damaged or belongs to another run.
  std::optional<Snapshot> readNewest() const;

  // Writes while training goes on, then removes all earlier ones but the last. Throws what the save before it met.
  void save(Snapshot snapshot);
  // Waits for the last save, and throws what it met.
  void flush();

 private:
  std::map<std::int64_t, std::filesystem::path> list() const;
  void write(const Snapshot& snapshot) const;

  std::filesystem::path folder_;
  nn::Layout layout_;
  Identity identity_;
  std::future<void> writing_;
};

}  // namespace trainyard::train
