#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/kernels/threads.cuh"
#include "worker/backend/cuda/kernels/values.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

__global__ void beginUpdateKernel(UpdateRule rule, const float* lr, UpdateState* state) {
  backend::beginUpdate(rule, *lr, *state);
}

template <int N>
__global__ void updateKernel(Update update) {
  const std::int64_t at = itemOfThread() * N;
  if (at >= countOf(update.weights)) return;
  const UpdateState state = *elements<UpdateState>(update.state);
  if (!state.skip) {
    const Values<N> gradients = load<float, N>(update.gradients, at);
    Values<N> weights = load<float, N>(update.weights, at);
    Values<N> first = loadOptional<float, N>(update.firstMoments, at);
    if (update.rule.optimizer == Optimizer::Sgd) {
      unrolled<N>([&](int i) { sgdUpdate(update.rule, state, gradients[i], weights[i], first[i]); });
    } else {
      Values<N> second = load<float, N>(update.secondMoments, at);
      unrolled<N>([&](int i) { adamUpdate(update.rule, state, gradients[i], weights[i], first[i], second[i]); });
      store<float>(update.secondMoments, at, second);
    }
    store<float>(update.weights, at, weights);
    if (update.firstMoments.data) store<float>(update.firstMoments, at, first);
    if (update.narrowWeights.data) store<Any>(update.narrowWeights, at, weights);
  }
  store<float>(update.gradients, at, Values<N>{});
}

}  // namespace

void beginUpdate(const Queue& queue, const UpdateRule& rule, const Tensor& lr, const Tensor& state) {
  launch(queue, beginUpdateKernel, {1, 1}, rule, lr.as<float>(), state.as<UpdateState>());
}

void update(const Queue& queue, const Update& update) {
  constexpr int N = kWidth<float>;
  const std::int64_t size = update.weights.size();
  const bool wide = fitsWidth(
      N, size, {update.gradients, update.weights, update.firstMoments, update.secondMoments, update.narrowWeights});
  launch(queue, wide ? updateKernel<N> : updateKernel<1>, threadForEach(size / (wide ? N : 1)), update);
}

}  // namespace trainyard::backend::cuda::kernels
