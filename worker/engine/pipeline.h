#pragma once

#include <functional>

#include "worker/engine/ranks.h"
#include "worker/nn/model.h"

namespace trainyard::engine {

// Takes microbatches through this rank's stage of the model, in step with the stages before and after it. A model that
// is not split is the case of one stage.
class Pipeline {
 public:
  // On the last stage. In training it returns the gradient of the logits.
  using Loss = std::function<nn::Buffer(std::size_t microbatch, const nn::Buffer& logits)>;
  // The gradients from this place in the layout on are final.
  using Progress = std::function<void(std::int64_t offset)>;

  Pipeline(backend::Backend& backend, nn::Pool& pool, const Ranks& ranks, const nn::Model& model,
           const nn::Weights& weights);

  // Adds to the gradients. `progress` is optional, and is not told of the stage's first block.
  void train(const std::vector<nn::Inputs>& microbatches, const Loss& loss, const Progress& progress);
  void infer(const std::vector<nn::Inputs>& microbatches, const Loss& loss);

 private:
  nn::Buffer inputFor(const nn::Inputs& inputs);
  nn::Value forward(nn::Pass& pass, nn::Value x, const Progress& progress) const;
  void exchange(int direction, const nn::Buffer& send, const nn::Buffer& receive) const;

  backend::Backend& backend_;
  nn::Pool& pool_;
  const Ranks& ranks_;
  const nn::Model& model_;
  const nn::Stage& stage_;
  const nn::Weights& weights_;
};

}  // namespace trainyard::engine
