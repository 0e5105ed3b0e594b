#include "worker/engine/feeder.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <numeric>

namespace trainyard::engine {
namespace {

using backend::DType;

// A tensor that is yet to get its address.
struct Placed {
  Tensor* tensor;
  std::int64_t offset;
};

template <typename T>
Tensor copyOf(backend::Backend& backend, const std::vector<T>& values, DType dtype, std::int64_t rows = 1) {
  const Tensor tensor = backend.allocate(dtype, rows, std::ssize(values) / rows);
  backend.upload(values.data(), tensor);
  return tensor;
}

}  // namespace

Feeder::Feeder(backend::Backend& backend, const std::optional<data::Graph>& graph, DType dtype) : backend_(backend) {
  if (!graph) return;
  graph_ = {copyOf(backend, graph->rowStarts, DType::I32), copyOf(backend, graph->columns, DType::I32),
            copyOf(backend, graph->values, DType::F32)};
  const Tensor exact = copyOf(backend, graph->features, DType::F32, graph->nodes);
  nodeFeatures_ = dtype == DType::F32 ? exact : backend.allocate(dtype, exact.rows, exact.cols);
  if (dtype != DType::F32) backend.convert(exact, nodeFeatures_);
}

Fed Feeder::feed(const data::Step& step, const Scalars& scalars) {
  Fed fed{std::vector<nn::Inputs>(step.microbatches.size())};
  std::vector<Placed> placed;
  std::int64_t size = 0;
  const auto pack = [&](Tensor& tensor, const void* values, std::size_t count, DType dtype, std::int64_t rows) {
    fed.key.push_back(static_cast<std::int64_t>(count));
    if (count == 0) return;
    tensor = {nullptr, dtype, rows, static_cast<std::int64_t>(count) / rows};
    const std::int64_t offset = nn::roundUp(size, backend::kAlignment);
    size = offset + static_cast<std::int64_t>(tensor.bytes());
    if (size > std::ssize(packed_)) packed_.resize(size);
    std::memcpy(&packed_[offset], values, tensor.bytes());
    placed.push_back({&tensor, offset});
  };
  const auto packIndices = [&](Tensor& tensor, const std::vector<std::int32_t>& values) {
    pack(tensor, values.data(), values.size(), DType::I32, 1);
  };

  pack(fed.lr, &scalars.lr, 1, DType::F32, 1);
  pack(fed.divisor, &scalars.divisor, 1, DType::F32, 1);
  for (std::size_t i = 0; i < fed.microbatches.size(); ++i) {
    const data::Batch& batch = step.microbatches[i];
    // Every replica computes the whole of a graph, and with the same dropout.
    nn::Inputs& inputs = fed.microbatches[i] = {.rows = batch.rows,
                                                .length = batch.length,
                                                .firstSample = nodeFeatures_ ? 0 : batch.firstSample,
                                                .filler = batch.filler,
                                                .samples = nodeFeatures_,
                                                .graph = graph_};
    fed.key.insert(fed.key.end(), {inputs.rows, inputs.length, inputs.firstSample, inputs.filler});
    positions_.resize(batch.length);
    std::iota(positions_.begin(), positions_.end(), 0);
    pack(inputs.seed, scalars.seed, std::size(scalars.seed), DType::I32, 1);
    pack(inputs.samples, batch.pixels.data(), batch.pixels.size(), DType::U8, batch.rows);
    pack(inputs.samples, batch.features.data(), batch.features.size(), DType::F32, batch.rows);
    packIndices(inputs.tokens, batch.tokens);
    packIndices(inputs.tokenTypes, batch.tokenTypes);
    packIndices(inputs.lengths, batch.lengths);
    packIndices(inputs.positions, positions_);
    packIndices(inputs.picked, batch.picked);
    packIndices(inputs.labels, batch.labels);
  }

  if (rooms_.empty() || size > rooms_.back().size()) rooms_.push_back(backend_.allocate(DType::U8, 1, 2 * size));
  const Tensor room = *std::ranges::find_if(rooms_, [&](const Tensor& candidate) { return candidate.size() >= size; });
  backend_.upload(packed_.data(), room.view(0, 1, size));
  for (const auto [tensor, offset] : placed) tensor->data = room.as<std::byte>() + offset;
  return fed;
}

}  // namespace trainyard::engine
