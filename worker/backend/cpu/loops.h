// How the CPU's loops are spread over vectors and threads. Neither leaves the order of a sum to chance.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "worker/backend/tensor.h"

// One copy of the function, with all that it calls, per vector width; the loader picks the widest that the processor
// has.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

namespace trainyard::backend::cpu {

// The floats in the widest vector, and in a cache line.
constexpr std::int64_t kLanes = 16;

constexpr std::int64_t divideUp(std::int64_t count, std::int64_t unit) { return (count + unit - 1) / unit; }
constexpr std::int64_t wholeVectors(std::int64_t count) { return divideUp(count, kLanes) * kLanes; }

// Both give null for a tensor that is left out.
inline float* floats(const Tensor& tensor, std::int64_t first = 0) {
  return tensor ? tensor.as<float>() + first : nullptr;
}
inline float* rowOf(const Tensor& tensor, std::int64_t row) { return floats(tensor, row * tensor.cols); }

// One thread's share of some items.
struct Part {
  std::int64_t number;
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }
};

// Items divided evenly among the threads, in multiples of `unit`.
class Split {
 public:
  Split(std::int64_t items, std::int64_t elementsPerItem, std::int64_t unit = 1)
      : items_(items),
        unit_(unit),
        parts_(std::clamp<std::int64_t>(std::min(items * elementsPerItem / kSmallestPart, divideUp(items, unit)), 1,
                                        omp_get_max_threads())) {}

  std::int64_t parts() const { return parts_; }

  template <typename Body>
  void run(const Body& body) const {
    if (parts_ == 1) return body(Part{0, 0, items_});
#pragma omp parallel for schedule(static)
    for (std::int64_t part = 0; part < parts_; ++part) body(Part{part, start(part), start(part + 1)});
  }

 private:
  // Below this many elements, waking another thread costs more than it saves.
  static constexpr std::int64_t kSmallestPart = 1 << 14;

  std::int64_t start(std::int64_t part) const {
    return std::min(items_, divideUp(items_, unit_) * part / parts_ * unit_);
  }

  std::int64_t items_;
  std::int64_t unit_;
  std::int64_t parts_;
};

// Calls body(i) for each i below `count`. One call must not read what another writes.
template <typename Body>
void forEach(std::int64_t count, Body body) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) body(i);
}

// Likewise, and adds up the results: in short runs, since a long sum of floats loses its small terms.
template <typename Term>
double sumOf(std::int64_t count, Term term) {
  constexpr std::int64_t kRun = 512;
  double total = 0;
  for (std::int64_t first = 0; first < count; first += kRun) {
    const std::int64_t end = std::min(count, first + kRun);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t i = first; i < end; ++i) sum += term(i);
    total += sum;
  }
  return total;
}

// Passes over NaNs.
inline float largestOf(const float* values, std::int64_t count) {
  float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
  for (std::int64_t i = 0; i < count; ++i) largest = values[i] > largest ? values[i] : largest;
  return largest;
}

inline void addTo(float* sums, const float* values, std::int64_t count) {
  forEach(count, [=](std::int64_t i) { sums[i] += values[i]; });
}

}  // namespace trainyard::backend::cpu
