#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "worker/config/config.h"
#include "worker/nn/layer.h"

namespace trainyard::nn {

// Layers in a row, named as in the torch.nn.Sequential of Linear and ReLU modules that computes the same.
class Model {
 public:
  // The weights start as zeros.
  Model(backend::Backend& backend, const config::Model& description, std::int64_t maxRows);

  const Layout& layout() const { return layout_; }
  const Tensor& weights() const { return weights_; }
  const Tensor& gradients() const { return gradients_; }

  Tensor forward(const Tensor& inputs);

  // Replaces the gradients. They become final from the end of the buffer to its start, and are handed to `onBucket` in
  // runs of at least `bucketSize` elements (but for the last), so that it can reduce one while the next is computed.
  void backward(const Tensor& outputGradient, std::int64_t bucketSize,
                const std::function<void(const Tensor&)>& onBucket);

 private:
  struct Stage {
    std::int64_t firstParameter;
    std::unique_ptr<Layer> layer;
  };

  Layout layout_;
  std::vector<Stage> stages_;
  Tensor weights_;
  Tensor gradients_;
};

}  // namespace trainyard::nn
