// torch.nn.Sequential: each module is named by its number.
#include <cmath>

#include "worker/models/architectures.h"

namespace trainyard::models {
namespace {

using config::Layer;
using nn::Pass;
using nn::Value;
using Kind = Layer::Kind;

backend::Window windowOf(const Layer& layer) {
  return {layer.in.channels, layer.in.height, layer.in.width, layer.kernelSize, layer.stride, layer.padding};
}

// A weight and its bias, with PyTorch's first values.
std::pair<nn::Parameter, nn::Parameter> addWeights(nn::Layout& layout, const std::string& name, const Layer& layer,
                                                   const nn::Shape& shape, std::int64_t inputs) {
  const nn::Initial initial{nn::Initial::Kind::Uniform, 1 / std::sqrt(static_cast<double>(inputs))};
  const nn::Parameter weight = layout.add(name + ".weight", shape, initial);
  return {weight, layer.bias ? layout.add(name + ".bias", {shape.front()}, initial) : nn::Parameter()};
}

nn::Model::Forward describe(const Layer& layer, const std::string& name, bool thenRelu, nn::Layout& layout) {
  const std::int64_t inputs = layer.in.channels;
  const std::int64_t outputs = layer.out.channels;
  switch (layer.kind) {
    case Kind::Linear: {
      const auto [weight, bias] = addWeights(layout, name, layer, {outputs, inputs}, inputs);
      const nn::Linear linear{.weight = weight, .bias = bias, .relu = thenRelu};
      return [=](Pass& pass, const Value& x) { return nn::linear(pass, x, linear); };
    }
    case Kind::Conv2d: {
      const std::int64_t size = layer.kernelSize;
      const auto [weight, bias] = addWeights(layout, name, layer, {outputs, inputs, size, size}, inputs * size * size);
      const nn::Convolution convolution{weight, bias, windowOf(layer)};
      return [=](Pass& pass, const Value& x) { return nn::convolve(pass, x, convolution); };
    }
    case Kind::MaxPool2d:
    case Kind::AvgPool2d: {
      const auto kind = layer.kind == Kind::MaxPool2d ? backend::Pooling::Kind::Max : backend::Pooling::Kind::Average;
      return [=](Pass& pass, const Value& x) { return nn::pool(pass, x, kind, windowOf(layer)); };
    }
    case Kind::BatchNorm: {
      nn::Norm norm = addNorm(layout, name, inputs, layer.eps);
      norm.runningMean = layout.addStatistic(name + ".running_mean", inputs, 0);
      norm.runningVariance = layout.addStatistic(name + ".running_var", inputs, 1);
      norm.momentum = layer.momentum;
      layout.addCounter(name + ".num_batches_tracked");
      return [=](Pass& pass, const Value& x) { return nn::batchNorm(pass, x, norm); };
    }
    case Kind::LayerNorm: {
      const nn::Norm norm = addNorm(layout, name, inputs, layer.eps);
      return [=](Pass& pass, const Value& x) { return nn::layerNorm(pass, x, norm); };
    }
    case Kind::Dropout:
      return [=](Pass& pass, const Value& x) { return nn::dropout(pass, x, layer.probability); };
    case Kind::Activation:
      return [=](Pass& pass, const Value& x) { return nn::activate(pass, x, activationOf(layer.activation)); };
    case Kind::Flatten:
      break;
  }
  return [](Pass&, const Value& x) { return x; };
}

}  // namespace

void describeSequential(const config::Sequential& description, nn::Model& model) {
  const auto& layers = description.layers;
  model.add(0, layers.front().in.size(), [](Pass& pass, const Value&) { return nn::samples(pass); });
  std::int64_t withParameters = 0;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const bool thenRelu = layers[i].kind == Kind::Linear && i + 1 < layers.size() &&
                          layers[i + 1].kind == Kind::Activation &&
                          layers[i + 1].activation == config::Activation::Relu;
    const std::int64_t sizeBefore = model.layout().size();
    nn::Model::Forward forward = describe(layers[i], std::to_string(i), thenRelu, model.layout());
    if (model.layout().size() > sizeBefore) ++withParameters;
    model.add(std::max<std::int64_t>(withParameters - 1, 0), layers[i].out.size(), std::move(forward));
    if (thenRelu) ++i;
  }
}

}  // namespace trainyard::models
