#include "worker/backend/cuda/kernels/attention.cuh"

namespace trainyard::backend::cuda::kernels {
namespace {

constexpr int kLanesForAQuery = 8;

template <typename T>
__global__ void querySumsKernel(Attention attention, Tensor dOut, int headSize, QuerySums* sums) {
  constexpr int N = kWidth<T>;
  const std::int64_t item = itemOfThread() / kLanesForAQuery;
  const int lane = threadIdx.x % kLanesForAQuery;
  const bool exists = item < dOut.rows * attention.heads;
  float sum = 0;
#pragma unroll 1
  for (int col = lane * N; exists && col < headSize; col += kLanesForAQuery * N) {
    const Values<N> out = load<T>(attention.out, item * headSize + col);
    const Values<N> gradient = load<T>(dOut, item * headSize + col);
    unrolled<N>([&](int i) { sum += out[i] * gradient[i]; });
  }
  sum = acrossLanes<kLanesForAQuery>(sum, Plus());
  if (!exists || lane != 0) return;
  const std::int64_t token = item / attention.heads;
  const std::int64_t head = token / attention.length * attention.heads + item % attention.heads;
  const std::int64_t query = head * attention.length + token % attention.length;
  sums[query] = {elements<float>(attention.logSumExp)[query] * kLog2OfE, sum};
}

}  // namespace

void attend(const Queue& queue, const Attention& attention) {
  (suitsMma(attention) ? attendByMma : attendGenerally)(queue, attention);
}

void attendBackward(const Queue& queue, const Attention& attention, const Tensor& dOut, const Tensor& dQkv) {
  const std::int64_t queries = dOut.rows * attention.heads;
  const auto headSize = static_cast<int>(headSizeOf(attention));
  auto* sums = queue.scratch(DType::U8, queries, sizeof(QuerySums)).as<QuerySums>();
  withType(headSize, {dOut, attention.out}, [&](auto type) {
    launch(queue, querySumsKernel<decltype(type)>, threadForEach(queries * kLanesForAQuery), attention, dOut, headSize,
           sums);
  });
  (suitsMma(attention) ? attendByMmaBackward : attendGenerallyBackward)(queue, attention, {dOut, sums, dQkv});
}

}  // namespace trainyard::backend::cuda::kernels
