#include "worker/data/loader.h"

#include <cstring>

namespace trainyard::data {
namespace {

using backend::DType;

// Shuffled rows miss every cache, and the processor cannot guess the next.
constexpr std::int64_t kRowsAhead = 4;
constexpr std::size_t kCacheLine = 64;

void prefetch(std::span<const std::uint8_t> row) {
  for (std::size_t i = 0; i < row.size(); i += kCacheLine) __builtin_prefetch(&row[i]);
}

}  // namespace

Loader::Loader(backend::Backend& backend, const Dataset& dataset, const Sampling& sampling)
    : backend_(backend),
      dataset_(dataset),
      sampler_(dataset.size(), sampling),
      gathered_(maxRows() * (sizeof(std::int32_t) + dataset.images.itemSize)),
      uploaded_(backend.allocate(DType::U8, 1, std::ssize(gathered_))),
      inputs_(backend.allocate(DType::F32, maxRows(), dataset.images.itemSize)) {}

Batch Loader::load(std::int64_t epoch, std::int64_t batch) {
  const auto [samples, globalCount] = sampler_.share(epoch, batch);
  const std::int64_t rows = std::ssize(samples);
  const std::int64_t width = dataset_.images.itemSize;
  const backend::Tensor labels{uploaded_.data, DType::I32, rows, 1};
  const auto pixelsStart = static_cast<std::int64_t>(labels.bytes());

  for (std::int64_t row = 0; row < rows; ++row) {
    if (row + kRowsAhead < rows && samples[row + kRowsAhead] != Sampler::kPadding) {
      prefetch(dataset_.images.values.subspan(samples[row + kRowsAhead] * width, width));
    }
    const bool padding = samples[row] == Sampler::kPadding;
    const std::int64_t sample = padding ? 0 : samples[row];
    const std::int32_t label = padding ? backend::kIgnoredLabel : dataset_.labels.values[sample];
    std::memcpy(&gathered_[row * sizeof label], &label, sizeof label);
    std::memcpy(&gathered_[pixelsStart + row * width], &dataset_.images.values[sample * width], width);
  }
  backend_.upload(gathered_.data(), uploaded_.view(0, 1, pixelsStart + rows * width));
  backend_.bytesToUnit(uploaded_.view(pixelsStart, rows, width), inputs_.firstRows(rows));
  return {inputs_.firstRows(rows), labels, globalCount};
}

}  // namespace trainyard::data
