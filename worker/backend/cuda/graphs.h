#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <vector>

#include "worker/backend/cuda/runtime.h"

namespace trainyard::backend::cuda {

// Backend::replayable(). A key's first call just runs, which makes the plans and loads the kernels; its second is
// captured; later ones are a single launch.
class Graphs {
 public:
  // Beyond this the key that was used longest ago is forgotten.
  static constexpr std::size_t kMostKeys = 64;

  explicit Graphs(cudaStream_t stream) : stream_(stream) {}

  void run(const std::vector<std::int64_t>& key, const std::function<void()>& work);

 private:
  using Executable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

  struct Entry {
    std::vector<std::int64_t> key;
    Executable graph;
  };

  Executable capture(const std::function<void()>& work);

  cudaStream_t stream_;
  std::list<Entry> entries_;  // the latest first
};

}  // namespace trainyard::backend::cuda
