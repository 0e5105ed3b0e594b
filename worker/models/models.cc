#include "worker/models/models.h"

#include <string_view>

#include "worker/models/architectures.h"

namespace trainyard::models {

nn::Model build(const config::Model& description, nn::Spread spread) {
  using Loss = backend::Loss::Kind;
  const auto* sequential = std::get_if<config::Sequential>(&description.architecture);
  const auto* transformer = std::get_if<config::Transformer>(&description.architecture);
  nn::Model model(spread, description.blocks(), description.classes(),
                  sequential && sequential->sumLoss ? Loss::Sum : Loss::CrossEntropy);
  if (sequential) {
    describeSequential(*sequential, model);
  } else if (!transformer) {
    describeGcn(std::get<config::Gcn>(description.architecture), model);
  } else if (transformer->task == config::Transformer::Task::CausalLm) {
    describeGpt2(*transformer, model);
  } else {
    describeBert(*transformer, model);
  }
  return model;
}

std::string plainName(std::string name) {
  // The wrappers of DDP and torch.compile, and a head's name for its body.
  for (const std::string_view prefix : {"_orig_mod.", "module.", "_orig_mod.", "transformer.", "bert."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  const std::size_t last = name.rfind('.') + 1;
  if (name.ends_with("LayerNorm.gamma")) return name.substr(0, last) + "weight";
  if (name.ends_with("LayerNorm.beta")) return name.substr(0, last) + "bias";
  return name;
}

backend::Activation activationOf(config::Activation activation) {
  using From = config::Activation;
  using To = backend::Activation;
  switch (activation) {
    case From::Relu:
      return To::Relu;
    case From::Gelu:
      return To::Gelu;
    case From::GeluTanh:
      return To::GeluTanh;
    case From::Silu:
      return To::Silu;
    case From::Sigmoid:
      return To::Sigmoid;
    case From::Tanh:
      break;
  }
  return To::Tanh;
}

nn::Norm addNorm(nn::Layout& layout, const std::string& name, std::int64_t width, double eps) {
  return {layout.add(name + ".weight", {width}, {.value = 1}), layout.add(name + ".bias", {width}, {}), eps};
}

}  // namespace trainyard::models
