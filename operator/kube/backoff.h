#pragma once

#include <algorithm>
#include <chrono>

namespace trainyard::kube {

// The pause after the n-th failure in a row: `first`, doubling up to `longest`.
inline std::chrono::milliseconds backoff(int failures, std::chrono::milliseconds first,
                                         std::chrono::milliseconds longest) {
  return std::min(first * (1 << std::clamp(failures - 1, 0, 20)), longest);
}

}  // namespace trainyard::kube
