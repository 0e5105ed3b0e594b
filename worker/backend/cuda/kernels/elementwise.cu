#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

__global__ void bytesToUnitKernel(Tensor from, Tensor to) {
  if (const std::int64_t i = itemOfThread(); i < countOf(to)) put(to, i, byteToUnit(elements<std::uint8_t>(from)[i]));
}

template <int N>
__global__ void convertKernel(Tensor from, Tensor to) {
  if (const std::int64_t at = itemOfThread() * N; at < countOf(to)) store<Any>(to, at, load<Any, N>(from, at));
}

template <typename T>
__global__ void dropAndAddKernel(Tensor x, Dropout dropout, Tensor addend, Tensor out) {
  constexpr int N = kWidth<T>;
  const std::int64_t at = itemOfThread() * N;
  if (at >= countOf(x)) return;
  Values<N> values = load<T>(x, at);
  const Values<N> added = loadOptional<T>(addend, at);
  if (dropout.probability > 0) {
    const DropoutMask mask = maskOf(dropout);
    unrolled<N>([&](int i) { values[i] *= dropoutFactor(mask, dropout.firstIndex + at + i); });
  }
  if (addend.data) unrolled<N>([&](int i) { values[i] += added[i]; });
  store<T>(out, at, values);
}

// Here and below, GPT-2's activation is told apart once and not for each element, which would cost as much as the
// memory traffic does.
template <typename T>
__global__ void activateKernel(Activation kind, Tensor x, Tensor y) {
  constexpr int N = kWidth<T>;
  const std::int64_t at = itemOfThread() * N;
  if (at >= countOf(x)) return;
  Values<N> values = load<T>(x, at);
  if (kind == Activation::GeluTanh) {
    unrolled<N>([&](int i) { values[i] = activated(Activation::GeluTanh, values[i]); });
  } else {
    unrolled<N>([&](int i) { values[i] = activated(kind, values[i]); });
  }
  store<T>(y, at, values);
}

template <typename T>
__global__ void activateBackwardKernel(Activation kind, Tensor x, Tensor dy, Tensor dx) {
  constexpr int N = kWidth<T>;
  const std::int64_t at = itemOfThread() * N;
  if (at >= countOf(x)) return;
  const Values<N> inputs = load<T>(x, at);
  Values<N> values = load<T>(dy, at);
  if (kind == Activation::GeluTanh) {
    unrolled<N>([&](int i) { values[i] = activationGradient(Activation::GeluTanh, inputs[i], values[i]); });
  } else {
    unrolled<N>([&](int i) { values[i] = activationGradient(kind, inputs[i], values[i]); });
  }
  store<T>(dx, at, values);
}

}  // namespace

void convert(const Queue& queue, const Tensor& from, const Tensor& to) {
  constexpr int N = kWidth<Half>;
  if (from.dtype == DType::U8) {
    launch(queue, bytesToUnitKernel, threadForEach(to.size()), from, to);
  } else if (fitsWidth(N, to.size(), {from, to})) {
    launch(queue, convertKernel<N>, threadForEach(to.size() / N), from, to);
  } else {
    launch(queue, convertKernel<1>, threadForEach(to.size()), from, to);
  }
}

void dropAndAdd(const Queue& queue, const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out) {
  withType(x.size(), {x, addend, out}, [&](auto type) {
    using T = decltype(type);
    launch(queue, dropAndAddKernel<T>, threadForEach(x.size() / kWidth<T>), x, dropout, addend, out);
  });
}

void activate(const Queue& queue, Activation kind, const Tensor& x, const Tensor& y) {
  withType(x.size(), {x, y}, [&](auto type) {
    using T = decltype(type);
    launch(queue, activateKernel<T>, threadForEach(x.size() / kWidth<T>), kind, x, y);
  });
}

void activateBackward(const Queue& queue, Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx) {
  withType(x.size(), {x, dy, dx}, [&](auto type) {
    using T = decltype(type);
    launch(queue, activateBackwardKernel<T>, threadForEach(x.size() / kWidth<T>), kind, x, dy, dx);
  });
}

}  // namespace trainyard::backend::cuda::kernels
