// Kipf and Welling's graph convolutional network, named as in DGL's example of it.
#include <cmath>

#include "worker/models/architectures.h"

namespace trainyard::models {

void describeGcn(const config::Gcn& description, nn::Model& model) {
  const auto& widths = description.layers;
  for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
    const std::string name = "layers." + std::to_string(i);
    const nn::Initial glorot{nn::Initial::Kind::Uniform, std::sqrt(6 / static_cast<double>(widths[i] + widths[i + 1]))};
    const nn::Linear weights{.weight = model.layout().add(name + ".weight", {widths[i], widths[i + 1]}, glorot),
                             .transposed = true};
    const nn::Parameter bias = model.layout().add(name + ".bias", {widths[i + 1]}, {});
    const bool last = i + 2 == widths.size();
    const double probability = description.dropout;
    model.add(0, widths[i + 1], [=](nn::Pass& pass, const nn::Value& input) {
      const nn::Value x = propagate(pass, linear(pass, i == 0 ? samples(pass) : input, weights), bias);
      return last ? pick(pass, x) : dropout(pass, activate(pass, x, backend::Activation::Relu), probability);
    });
  }
}

}  // namespace trainyard::models
