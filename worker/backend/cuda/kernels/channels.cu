// Batch norm and a convolution's bias. A team takes one channel of all images.
#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

struct Channels {
  std::int64_t count;
  std::int64_t plane;   // the values of one channel in one image
  std::int64_t values;  // and in all

  // Calls `body` with the index of each run of N values that the thread is to take.
  template <int N, typename Body>
  __device__ __forceinline__ void forEach(std::int64_t channel, Body body) const {
#pragma unroll 1
    for (std::int64_t i = threadIdx.x * N; i < values; i += blockDim.x * N) {
      body(i + (i / plane * (count - 1) + channel) * plane);
    }
  }

  // Of `term(x)` over the channel.
  template <typename T, typename Term>
  __device__ __forceinline__ float sum(std::int64_t channel, const Tensor& x, Term term) const {
    float total = 0;
    forEach<kWidth<T>>(channel, [&](std::int64_t at) {
      const Values<kWidth<T>> loaded = load<T>(x, at);
      unrolled<kWidth<T>>([&](int i) { total += term(loaded[i]); });
    });
    return teamSum(total);
  }
};

Channels channelsOf(const Tensor& x, const Tensor& parameter) {
  return {parameter.size(), x.cols / parameter.size(), x.size() / parameter.size()};
}

template <typename T>
Geometry geometryOf(const Channels& channels) {
  return teamForEach(channels.count, channels.values / kWidth<T>);
}

template <typename T>
__global__ void __launch_bounds__(kLargestBlock) batchNormKernel(BatchNorm norm, Channels channels) {
  constexpr int N = kWidth<T>;
  const std::int64_t channel = itemOfTeam();
  if (channel >= channels.count) return;
  float* runningMean = elements<float>(norm.runningMean);
  float* runningVariance = elements<float>(norm.runningVariance);
  const auto count = static_cast<float>(channels.values);

  const float mean =
      norm.training ? channels.sum<T>(channel, norm.x, [](float x) { return x; }) / count : runningMean[channel];
  const float variance =
      norm.training ? channels.sum<T>(channel, norm.x, [&](float x) { return (x - mean) * (x - mean); }) / count
                    : runningVariance[channel];
  const float scale = 1 / sqrtf(variance + norm.eps);
  if (norm.training && threadIdx.x == 0) {
    store<float>(norm.statistics, 2 * channel, Values<2>{{mean, scale}});
    if (norm.momentum != 0) {
      const float unbiased = count > 1 ? variance * count / (count - 1) : variance;
      runningMean[channel] += norm.momentum * (mean - runningMean[channel]);
      runningVariance[channel] += norm.momentum * (unbiased - runningVariance[channel]);
    }
  }

  const float factor = scale * elements<float>(norm.weight)[channel];
  const float bias = elements<float>(norm.bias)[channel];
  channels.forEach<N>(channel, [&](std::int64_t at) {
    Values<N> x = load<T>(norm.x, at);
    unrolled<N>([&](int i) { x[i] = (x[i] - mean) * factor + bias; });
    store<T>(norm.y, at, x);
  });
}

template <typename T>
__global__ void __launch_bounds__(kLargestBlock)
    batchNormBackwardKernel(BatchNorm norm, NormGradients gradients, Channels channels) {
  constexpr int N = kWidth<T>;
  const std::int64_t channel = itemOfTeam();
  if (channel >= channels.count) return;
  const float mean = elements<float>(norm.statistics)[2 * channel];
  const float scale = elements<float>(norm.statistics)[2 * channel + 1];

  float dBias = 0;
  float dWeight = 0;
  channels.forEach<N>(channel, [&](std::int64_t at) {
    const Values<N> x = load<T>(norm.x, at);
    const Values<N> dy = load<T>(gradients.y, at);
    unrolled<N>([&](int i) {
      dBias += dy[i];
      dWeight += dy[i] * (x[i] - mean) * scale;
    });
  });
  dBias = teamSum(dBias);
  dWeight = teamSum(dWeight);
  if (threadIdx.x == 0) {
    elements<float>(gradients.bias)[channel] += dBias;
    elements<float>(gradients.weight)[channel] += dWeight;
  }

  const float factor = scale * elements<float>(norm.weight)[channel];
  const float offset = dBias / static_cast<float>(channels.values);
  const float slope = dWeight / static_cast<float>(channels.values) * scale;
  channels.forEach<N>(channel, [&](std::int64_t at) {
    Values<N> dx = loadOptional<T>(gradients.addend, at);
    const Values<N> x = load<T>(norm.x, at);
    const Values<N> dy = load<T>(gradients.y, at);
    unrolled<N>([&](int i) { dx[i] += (dy[i] - offset - (x[i] - mean) * slope) * factor; });
    store<T>(gradients.x, at, dx);
  });
}

template <typename T>
__global__ void __launch_bounds__(kLargestBlock) sumChannelsKernel(Tensor x, float* sums, Channels channels) {
  const std::int64_t channel = itemOfTeam();
  if (channel >= channels.count) return;
  const float sum = channels.sum<T>(channel, x, [](float value) { return value; });
  if (threadIdx.x == 0) sums[channel] += sum;
}

template <int N>
__global__ void addToChannelsKernel(Tensor x, const float* bias, Tensor y, Channels channels) {
  const std::int64_t at = itemOfThread() * N;
  if (at >= countOf(y)) return;
  Values<N> values = load<float, N>(x, at);
  const float added = bias[at / channels.plane % channels.count];
  unrolled<N>([&](int i) { values[i] += added; });
  store<Any>(y, at, values);
}

}  // namespace

void batchNorm(const Queue& queue, const BatchNorm& norm) {
  const Channels channels = channelsOf(norm.x, norm.weight);
  withType(channels.plane, {norm.x, norm.y}, [&](auto type) {
    using T = decltype(type);
    launch(queue, batchNormKernel<T>, geometryOf<T>(channels), norm, channels);
  });
}

void batchNormBackward(const Queue& queue, const BatchNorm& norm, const NormGradients& gradients) {
  const Channels channels = channelsOf(norm.x, norm.weight);
  withType(channels.plane, {norm.x, gradients.y, gradients.addend, gradients.x}, [&](auto type) {
    using T = decltype(type);
    launch(queue, batchNormBackwardKernel<T>, geometryOf<T>(channels), norm, gradients, channels);
  });
}

void addToChannels(const Queue& queue, const Tensor& x, const Tensor& bias, const Tensor& y) {
  constexpr int N = kWidth<float>;
  const Channels channels = channelsOf(y, bias);
  const bool wide = fitsWidth(N, channels.plane, {x, y});
  launch(queue, wide ? addToChannelsKernel<N> : addToChannelsKernel<1>, threadForEach(y.size() / (wide ? N : 1)), x,
         bias.as<float>(), y, channels);
}

void sumChannels(const Queue& queue, const Tensor& x, const Tensor& sums) {
  const Channels channels = channelsOf(x, sums);
  withType(channels.plane, {x}, [&](auto type) {
    using T = decltype(type);
    launch(queue, sumChannelsKernel<T>, geometryOf<T>(channels), x, sums.as<float>(), channels);
  });
}

}  // namespace trainyard::backend::cuda::kernels
