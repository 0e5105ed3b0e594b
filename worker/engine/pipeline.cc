#include "worker/engine/pipeline.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace trainyard::engine {
namespace {

using nn::Buffer;

constexpr int kPrevious = -1;
constexpr int kNext = 1;

// A microbatch between its forward and its backward pass.
struct InFlight {
  std::unique_ptr<nn::Pass> pass;
  nn::Gradient dInput;
  nn::Gradient dOutput;
  backend::Tensor output;  // only its shape holds
};

}  // namespace

Pipeline::Pipeline(backend::Backend& backend, nn::Pool& pool, const Ranks& ranks, const nn::Model& model,
                   const nn::Weights& weights)
    : backend_(backend),
      pool_(pool),
      ranks_(ranks),
      model_(model),
      stage_(model.stages().at(ranks.stage.rank)),
      weights_(weights) {}

// A stage runs ahead by one microbatch for each stage after it, and then alternates between forward and backward. So it
// holds the activations of that many, however many there are.
void Pipeline::train(const std::vector<nn::Inputs>& microbatches, const Loss& loss, const Progress& progress) {
  const std::size_t count = microbatches.size();
  const std::size_t ahead = std::min<std::size_t>(ranks_.stage.size - 1 - ranks_.stage.rank, count);
  std::deque<InFlight> inFlight;
  Buffer dInput;  // goes back while the next input comes, or both neighbours would wait to send

  for (std::size_t i = 0; i < count + ahead; ++i) {
    Buffer output;
    Buffer input = i < count ? inputFor(microbatches[i]) : nullptr;
    exchange(kPrevious, std::exchange(dInput, {}), input);
    if (i < count) {
      InFlight& added = inFlight.emplace_back(InFlight{
          std::make_unique<nn::Pass>(backend_, pool_, weights_, microbatches[i], true), std::make_shared<Buffer>()});
      nn::Value y = forward(*added.pass, {std::move(input), added.dInput}, i + 1 == count ? progress : nullptr);
      added.dOutput = y.gradient;
      added.output = *y;
      output = std::move(y.data);
    }
    if (i < ahead) {
      exchange(kNext, output, {});
      continue;
    }
    InFlight& oldest = inFlight.front();
    *oldest.dOutput = ranks_.lastStage() ? loss(i, output) : pool_.takeLike(oldest.output);
    exchange(kNext, std::exchange(output, {}), *oldest.dOutput);
    oldest.pass->backward();
    dInput = *oldest.dInput;
    inFlight.pop_front();
  }
  exchange(kPrevious, dInput, {});
}

void Pipeline::infer(const std::vector<nn::Inputs>& microbatches, const Loss& loss) {
  for (std::size_t i = 0; i < microbatches.size(); ++i) {
    nn::Pass pass(backend_, pool_, weights_, microbatches[i], false);
    Buffer input = inputFor(microbatches[i]);
    exchange(kPrevious, {}, input);
    const nn::Value y = forward(pass, {std::move(input)}, nullptr);
    exchange(kNext, y.data, {});
    if (ranks_.lastStage()) loss(i, y.data);
  }
}

Buffer Pipeline::inputFor(const nn::Inputs& inputs) {
  if (ranks_.firstStage()) return {};
  return pool_.take(weights_.working.dtype, inputs.rows * std::max<std::int64_t>(inputs.length, 1),
                    model_.blocks()[stage_.firstBlock - 1].outputWidth);
}

nn::Value Pipeline::forward(nn::Pass& pass, nn::Value x, const Progress& progress) const {
  for (std::size_t index = stage_.firstBlock; index < stage_.endBlock; ++index) {
    const nn::Model::Block& block = model_.blocks()[index];
    if (progress && index > stage_.firstBlock) pass.mark([progress, &block] { progress(block.firstParameter); });
    pass.enterBlock(index);
    x = block.forward(pass, x);
  }
  return x;
}

void Pipeline::exchange(int direction, const Buffer& send, const Buffer& receive) const {
  const int other = ranks_.stage.rank + direction;
  if (other < 0 || other == ranks_.stage.size || (!send && !receive)) return;
  ranks_.exchange(other, send ? *send : backend::Tensor(), receive ? *receive : backend::Tensor());
}

}  // namespace trainyard::engine
