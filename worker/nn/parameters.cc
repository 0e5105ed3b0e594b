#include "worker/nn/parameters.h"

#include <functional>
#include <numeric>
#include <random>
#include <utility>

namespace trainyard::nn {

std::int64_t Parameter::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

Parameter Layout::add(std::string name, std::vector<std::int64_t> shape, float initialBound) {
  constexpr std::int64_t kStride = backend::kAlignment / sizeof(float);
  parameters_.push_back({std::move(name), std::move(shape), initialBound, size_});
  size_ += (parameters_.back().size() + kStride - 1) / kStride * kStride;
  return parameters_.back();
}

std::vector<float> Layout::initialValues(std::uint64_t seed) const {
  std::vector<float> values(size_);
  std::mt19937_64 random(seed);
  for (const Parameter& parameter : parameters_) {
    for (std::int64_t i = parameter.offset, end = i + parameter.size(); i < end; ++i) {
      // The standard fixes what the engine yields but not what its distributions make of that.
      const float unit = static_cast<float>(random() >> 40) * 0x1p-24F;
      values[i] = (2 * unit - 1) * parameter.initialBound;
    }
  }
  return values;
}

}  // namespace trainyard::nn
