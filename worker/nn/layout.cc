#include "worker/nn/layout.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

namespace trainyard::nn {
namespace {

std::int64_t product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

// The standard fixes what its engines yield but not what its distributions make of that.
float unit(std::uint64_t bits) { return static_cast<float>(bits & 0xFFFFFF) * 0x1p-24F; }

}  // namespace

std::int64_t Entry::size() const { return product(shape); }

Parameter Layout::add(std::string name, Shape shape, Initial initial, std::int64_t paddedLength) {
  const std::int64_t length = std::max(shape.front(), paddedLength);
  const Parameter parameter = shape.size() == 1 ? reserve(1, length) : reserve(length, product(shape) / shape.front());
  addAt(parameter.offset, std::move(name), std::move(shape), initial);
  return parameter;
}

Parameter Layout::addStatistic(std::string name, std::int64_t size, double initial) {
  const Parameter parameter{statisticsSize_, 1, size};
  entries_.push_back({std::move(name), {size}, Entry::Role::Statistic, parameter.offset, {.value = initial}});
  statisticsSize_ += roundUp(size, kParameterAlignment);
  return parameter;
}

void Layout::addCounter(std::string name) { entries_.push_back({std::move(name), {}, Entry::Role::Counter}); }

void Layout::tie(std::string name, const Parameter& source) {
  Entry entry = *std::find_if(entries_.begin(), entries_.end(), [&](const Entry& candidate) {
    return candidate.role == Entry::Role::Trained && candidate.offset == source.offset;
  });
  entry.name = std::move(name);
  entry.role = Entry::Role::Tied;
  entries_.push_back(std::move(entry));
}

Parameter Layout::reserve(std::int64_t rows, std::int64_t cols) {
  const Parameter parameter{size_, rows, cols};
  size_ += roundUp(parameter.size(), kParameterAlignment);
  return parameter;
}

void Layout::addAt(std::int64_t offset, std::string name, Shape shape, Initial initial) {
  entries_.push_back({std::move(name), std::move(shape), Entry::Role::Trained, offset, initial, inHead_});
}

void Layout::alignTo(std::int64_t elements) { size_ = roundUp(size_, elements); }

void initialize(const Entry& entry, std::uint64_t seed, float* values) {
  const std::int64_t size = entry.size();
  const auto scale = static_cast<float>(entry.initial.value);
  if (entry.initial.kind == Initial::Kind::Constant) {
    std::fill_n(values, size, scale);
    return;
  }
  std::vector<std::uint64_t> words(entry.name.begin(), entry.name.end());
  words.push_back(seed);
  std::seed_seq seeds(words.begin(), words.end());
  std::mt19937_64 random(seeds);
  for (std::int64_t i = 0; i < size; i += 2) {
    const std::uint64_t bits = random();
    std::pair drawn(2 * unit(bits) - 1, 2 * unit(bits >> 32) - 1);
    if (entry.initial.kind == Initial::Kind::Normal) {  // by Box and Muller's method
      const float radius = std::sqrt(-2 * std::log(1 - unit(bits)));
      const float angle = std::numbers::pi_v<float> * drawn.second;
      drawn = {radius * std::cos(angle), radius * std::sin(angle)};
    }
    values[i] = drawn.first * scale;
    if (i + 1 < size) values[i + 1] = drawn.second * scale;
  }
}

}  // namespace trainyard::nn
