#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "worker/nn/pass.h"

namespace trainyard::nn {

// How a model is spread over the ranks.
struct Spread {
  std::int64_t stages = 1;
  std::int64_t replicas = 1;
};

// The blocks that one rank of a pipeline computes, and its parts of the flat buffers.
struct Stage {
  std::size_t firstBlock = 0;
  std::size_t endBlock = 0;
  std::int64_t firstParameter = 0;
  std::int64_t endTrained = 0;  // what follows is a copy of another stage's weights
  std::int64_t endParameter = 0;
  std::int64_t firstStatistic = 0;
  std::int64_t endStatistic = 0;
};

// A model as a row of blocks, each with one input and one output, and where its parameters lie. It holds no values.
class Model {
 public:
  // The first block gets an empty value, and reads the pass's inputs.
  using Forward = std::function<Value(Pass&, const Value&)>;

  struct Block {
    std::int64_t firstParameter;
    std::int64_t outputWidth;
    Forward forward;
  };

  // Weights of the first stage that the last one uses too.
  struct Shared {
    Parameter source;
    Parameter copy;
  };

  // `cuts` is the number of parts that the stages share out.
  Model(Spread spread, std::int64_t cuts, std::int64_t classes, backend::Loss::Kind loss);

  Layout& layout() { return layout_; }
  // A block of that part, whose parameters are those added to the layout since the block before.
  void add(std::int64_t part, std::int64_t outputWidth, Forward forward);
  // For the last block, after its own parameters: the first block's `source`, under another name.
  Parameter share(std::string name, const Parameter& source);

  const Layout& layout() const { return layout_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const std::vector<Stage>& stages() const { return stages_; }
  const std::optional<Shared>& shared() const { return shared_; }
  std::int64_t classes() const { return classes_; }
  backend::Loss::Kind loss() const { return loss_; }
  // A stage's trained parameters are a multiple of this, so that they divide among the replicas.
  std::int64_t granule() const { return spread_.replicas * kParameterAlignment; }

 private:
  Spread spread_;
  std::int64_t cuts_;
  std::int64_t classes_;
  backend::Loss::Kind loss_;
  Layout layout_;
  std::vector<Block> blocks_;
  std::vector<Stage> stages_;
  std::optional<Shared> shared_;
};

}  // namespace trainyard::nn
