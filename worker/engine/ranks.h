#pragma once

#include <memory>

#include "worker/comm/collectives.h"

namespace trainyard::engine {

// This rank's place in the grid of stages and replicas, and its way to the others in its row and its column.
struct Ranks {
  comm::Group stage;    // among the ranks of its replica
  comm::Group replica;  // among the ranks that compute its stage
  std::unique_ptr<comm::Collectives> toStages;
  std::unique_ptr<comm::Collectives> toReplicas;

  // A replica's stages are neighbouring ranks, so that they tend to share a machine.
  Ranks(int rank, int worldSize, int stages)
      : stage{"stages-of-" + std::to_string(rank / stages), rank % stages, stages},
        replica{"replicas-of-" + std::to_string(rank % stages), rank / stages, worldSize / stages} {}

  bool firstStage() const { return stage.rank == 0; }
  bool lastStage() const { return stage.rank == stage.size - 1; }

  void sumOverReplicas(const backend::Tensor& tensor) const {
    toReplicas->startSum(tensor);
    toReplicas->finish();
  }

  void sumOverStages(const backend::Tensor& tensor) const {
    toStages->startSum(tensor);
    toStages->finish();
  }

  void exchange(int otherStage, const backend::Tensor& send, const backend::Tensor& receive) const {
    toReplicas->finish();  // two of NCCL's communicators that are at work together can wait for each other
    toStages->startExchange(otherStage, send, receive);
    toStages->finish();
  }
};

}  // namespace trainyard::engine
