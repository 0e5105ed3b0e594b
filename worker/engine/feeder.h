#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "worker/data/batch.h"
#include "worker/nn/pass.h"

namespace trainyard::engine {

using backend::Tensor;

// The numbers that differ from step to step.
struct Scalars {
  std::uint32_t seed[2] = {};
  float lr = 0;
  float divisor = 1;  // of the summed loss
};

// A step in the backend's memory.
struct Fed {
  std::vector<nn::Inputs> microbatches;
  Tensor lr;
  Tensor divisor;
  std::vector<std::int64_t> key;  // equal for steps that differ only in what their tensors hold
};

// Brings steps to the backend, each in one copy. Pixels travel as bytes, a quarter of their size as floats.
class Feeder {
 public:
  Feeder(backend::Backend& backend, const std::optional<data::Graph>& graph, backend::DType dtype);

  // Valid until the next call.
  Fed feed(const data::Step& step, const Scalars& scalars);

 private:
  backend::Backend& backend_;
  Tensor nodeFeatures_;
  backend::SparseMatrix graph_;
  std::vector<std::int32_t> positions_;
  std::vector<std::byte> packed_;
  // Ever larger. A step takes the first that fits, so steps of one shape always lie at one address.
  std::vector<Tensor> rooms_;
};

}  // namespace trainyard::engine
