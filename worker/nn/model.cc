#include "worker/nn/model.h"

#include "worker/nn/linear.h"

namespace trainyard::nn {

Model::Model(backend::Backend& backend, const config::Model& description, std::int64_t maxRows) {
  const auto& widths = description.layers;
  for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
    const bool last = i + 2 == widths.size();
    const Linear::Options options{.name = std::to_string(2 * i),  // in PyTorch each ReLU takes a number too
                                  .inputs = widths[i],
                                  .outputs = widths[i + 1],
                                  .activation = last ? backend::Activation::None : backend::Activation::Relu,
                                  .needsInputGradient = i > 0};
    const std::int64_t firstParameter = layout_.size();
    stages_.push_back({firstParameter, std::make_unique<Linear>(backend, layout_, options, maxRows)});
  }
  weights_ = backend.allocate(backend::DType::F32, 1, layout_.size());
  gradients_ = backend.allocate(backend::DType::F32, 1, layout_.size());
}

Tensor Model::forward(const Tensor& inputs) {
  Tensor x = inputs;
  for (Stage& stage : stages_) x = stage.layer->forward(x, weights_);
  return x;
}

void Model::backward(const Tensor& outputGradient, std::int64_t bucketSize,
                     const std::function<void(const Tensor&)>& onBucket) {
  Tensor dy = outputGradient;
  std::int64_t bucketEnd = layout_.size();
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    dy = stage->layer->backward(dy, weights_, gradients_);
    const std::int64_t ready = bucketEnd - stage->firstParameter;
    if (ready == 0 || (ready < bucketSize && stage->firstParameter > 0)) continue;
    onBucket(gradients_.view(stage->firstParameter, 1, ready));
    bucketEnd = stage->firstParameter;
  }
}

}  // namespace trainyard::nn
