// Reading and writing tensors as floats, 16 bytes at a time where the sizes allow.
#pragma once

#include <initializer_list>

#include "worker/backend/cuda/kernels/hardware.cuh"
#include "worker/backend/operands.h"

namespace trainyard::backend::cuda::kernels {

constexpr float kLog2OfE = 1.44269504F;

// In place of an element type: the tensor's dtype decides as the kernel runs. One instance then serves all odd sizes.
struct Any {};

// How many elements a thread takes at once.
template <typename T>
constexpr int kWidth = std::is_same_v<T, Any> ? 1 : static_cast<int>(16 / sizeof(T));

template <int N>
struct Values {
  float items[N];

  __device__ float& operator[](int i) { return items[i]; }
  __device__ float operator[](int i) const { return items[i]; }
};

// Arrays stay in registers only if every loop over them is unrolled.
template <int N, typename Body>
__device__ __forceinline__ void unrolled(Body body) {
#pragma unroll
  for (int i = 0; i < N; ++i) body(i);
}

template <int kBytes>
struct alignas(kBytes < 16 ? kBytes : 16) Words {
  std::uint32_t items[kBytes / 4];
};

// `first` is a multiple of N.
template <typename T, int N = kWidth<T>>
__device__ __forceinline__ Values<N> load(const Tensor& tensor, std::int64_t first) {
  if constexpr (std::is_same_v<T, Any>) {
    if (tensor.dtype == DType::F32) return load<float, N>(tensor, first);
    return tensor.dtype == DType::F16 ? load<Half, N>(tensor, first) : load<BFloat, N>(tensor, first);
  } else if constexpr (N == 1) {
    return {{widen(static_cast<const T*>(tensor.data)[first])}};
  } else {
    const auto words = *reinterpret_cast<const Words<N * sizeof(T)>*>(static_cast<const T*>(tensor.data) + first);
    Values<N> values;
    unrolled<N>([&](int i) {
      if constexpr (sizeof(T) == 4) {
        values[i] = bitCast<float>(words.items[i]);
      } else {
        values[i] = widen(T{static_cast<std::uint16_t>(words.items[i / 2] >> i % 2 * 16)});
      }
    });
    return values;
  }
}

// Zeros if the tensor was left out.
template <typename T, int N = kWidth<T>>
__device__ __forceinline__ Values<N> loadOptional(const Tensor& tensor, std::int64_t first) {
  return tensor.data ? load<T, N>(tensor, first) : Values<N>{};
}

template <typename T, int N>
__device__ __forceinline__ void store(const Tensor& tensor, std::int64_t first, const Values<N>& values) {
  if constexpr (std::is_same_v<T, Any>) {
    if (tensor.dtype == DType::F32) return store<float>(tensor, first, values);
    return tensor.dtype == DType::F16 ? store<Half>(tensor, first, values) : store<BFloat>(tensor, first, values);
  } else if constexpr (N == 1) {
    static_cast<T*>(tensor.data)[first] = narrow<T>(values[0]);
  } else {
    Words<N * sizeof(T)> words;
    unrolled<N * sizeof(T) / 4>([&](int i) {
      if constexpr (sizeof(T) == 4) {
        words.items[i] = bitCast<std::uint32_t>(values[i]);
      } else {
        words.items[i] = narrowPair<T>(values[2 * i], values[2 * i + 1]);
      }
    });
    *reinterpret_cast<Words<N * sizeof(T)>*>(static_cast<T*>(tensor.data) + first) = words;
  }
}

__device__ inline float get(const Tensor& tensor, std::int64_t index) { return load<Any>(tensor, index)[0]; }

__device__ inline void put(const Tensor& tensor, std::int64_t index, float value) {
  store<Any>(tensor, index, Values<1>{{value}});
}

// Tensor's own members are for the host alone.
template <typename T>
__device__ __forceinline__ T* elements(const Tensor& tensor) {
  return static_cast<T*>(tensor.data);
}

__device__ inline std::int64_t countOf(const Tensor& tensor) { return tensor.rows * tensor.cols; }

__device__ inline DropoutMask maskOf(const Dropout& dropout) {
  if (dropout.probability == 0) return {};
  return dropoutMask(elements<std::uint32_t>(dropout.seed), dropout.site, dropout.probability);
}

// Whether these tensors can be taken `width` elements at once, in runs of `run`.
inline bool fitsWidth(int width, std::int64_t run, std::initializer_list<Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    if (reinterpret_cast<std::uintptr_t>(tensor.data) % 16 != 0) return false;
  }
  return run % width == 0;
}

// Calls `body` with a value of the first tensor's element type if its width fits, and else with an Any.
template <typename Body>
void withType(std::int64_t run, std::initializer_list<Tensor> tensors, Body body) {
  const DType dtype = tensors.begin()->dtype;
  if (!fitsWidth(dtype == DType::F32 ? kWidth<float> : kWidth<Half>, run, tensors)) return body(Any());
  if (dtype == DType::F32) return body(float());
  return dtype == DType::F16 ? body(Half()) : body(BFloat());
}

}  // namespace trainyard::backend::cuda::kernels
