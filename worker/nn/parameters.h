#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "worker/backend/backend.h"

namespace trainyard::nn {

using backend::Tensor;

// One named tensor, as a place in a flat buffer.
struct Parameter {
  std::string name;  // as in PyTorch's state_dict
  std::vector<std::int64_t> shape;
  float initialBound = 0;  // it starts uniformly random between minus and plus this
  std::int64_t offset = 0;

  std::int64_t size() const;
  // Its part of any buffer that has this layout: the weights, their gradients, an optimizer's state.
  Tensor in(const Tensor& flat) const { return flat.view(offset, size() / shape.back(), shape.back()); }
};

// All of a model's parameters lie in one buffer, so that one call reduces, updates or saves any run of them.
class Layout {
 public:
  Parameter add(std::string name, std::vector<std::int64_t> shape, float initialBound);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  // In elements, with the zeros that align each parameter.
  std::int64_t size() const { return size_; }

  // The same on every machine, for one seed.
  std::vector<float> initialValues(std::uint64_t seed) const;

 private:
  std::vector<Parameter> parameters_;
  std::int64_t size_ = 0;
};

}  // namespace trainyard::nn
