#include "worker/backend/cuda/convolver.h"

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>
#include <string>

#include "worker/backend/cuda/kernels/kernels.h"
#include "worker/backend/cuda/runtime.h"

namespace trainyard::backend::cuda {
namespace {

// These give the same bits each time, take every shape, and do not transform the operands as FFT and Winograd do.
constexpr auto kForward = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
constexpr auto kToInput = CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
constexpr auto kToWeight = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1;

constexpr float kOne = 1;
constexpr float kZero = 0;

using Handle = Owned<cudnnHandle_t, cudnnDestroy>;
using Images = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;
using Filters = Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor>;
using Description = Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor>;

struct Plan {
  Images x;
  Images y;
  Filters weight;
  Description description;
  std::size_t workspaceBytes = 0;
};

void require(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuDNN failed: ") + cudnnGetErrorString(status));
  }
}

template <typename Owner>
Owner create(cudnnStatus_t (*make)(typename Owner::pointer*)) {
  typename Owner::pointer handle = nullptr;
  require(make(&handle));
  return Owner(handle);
}

Plan makePlan(cudnnHandle_t handle, const Convolution& convolution) {
  Plan plan{create<Images>(cudnnCreateTensorDescriptor), create<Images>(cudnnCreateTensorDescriptor),
            create<Filters>(cudnnCreateFilterDescriptor), create<Description>(cudnnCreateConvolutionDescriptor)};
  const Window& window = convolution.window;
  const std::int64_t images = convolution.x.rows;
  const std::int64_t outputs = convolution.weight.rows;
  auto* const x = plan.x.get();
  auto* const y = plan.y.get();
  auto* const weight = plan.weight.get();
  auto* const description = plan.description.get();
  require(cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, images, window.channels, window.height,
                                     window.width));
  require(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, images, outputs, window.outHeight(),
                                     window.outWidth()));
  require(cudnnSetFilter4dDescriptor(weight, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, outputs, window.channels, window.size,
                                     window.size));
  require(cudnnSetConvolution2dDescriptor(description, window.padding, window.padding, window.stride, window.stride, 1,
                                          1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  require(cudnnSetConvolutionMathType(description,
                                      convolution.x.dtype == DType::F32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH));

  std::array<std::size_t, 3> bytes{};
  require(cudnnGetConvolutionForwardWorkspaceSize(handle, x, weight, description, y, kForward, &bytes[0]));
  require(cudnnGetConvolutionBackwardDataWorkspaceSize(handle, weight, y, description, x, kToInput, &bytes[1]));
  require(cudnnGetConvolutionBackwardFilterWorkspaceSize(handle, x, y, description, weight, kToWeight, &bytes[2]));
  plan.workspaceBytes = *std::max_element(bytes.begin(), bytes.end());
  return plan;
}

// The operands in F32, and cuDNN's workspace.
struct Wide {
  Tensor x;
  Tensor weight;
  Tensor y;
  void* workspace;
};

// In scratch, unless they are F32 already. `y` stands for the result or for its gradient.
Wide placeWide(const Queue& queue, const Plan& plan, const Convolution& convolution, const Tensor& y) {
  Wide wide{convolution.x, convolution.weight, y, nullptr};
  const bool narrow = y.dtype != DType::F32;
  const auto room = [&](const Tensor& tensor) {
    return narrow ? (tensor.size() * sizeof(float) + kAlignment - 1) / kAlignment * kAlignment : 0;
  };
  const std::size_t bytes = room(wide.x) + room(wide.weight) + room(wide.y) + plan.workspaceBytes;
  auto* next = queue.scratch(DType::U8, 1, static_cast<std::int64_t>(bytes)).as<std::byte>();
  for (Tensor* tensor : {&wide.x, &wide.weight, &wide.y}) {
    if (narrow) *tensor = {next, DType::F32, tensor->rows, tensor->cols};
    next += room(*tensor);
  }
  wide.workspace = next;
  return wide;
}

void copyUnlessSame(const Queue& queue, const Tensor& from, const Tensor& to) {
  if (from.data != to.data) kernels::convert(queue, from, to);
}

}  // namespace

struct Convolver::State {
  Queue queue;
  Handle handle;
  std::map<std::array<std::int64_t, 9>, Plan> plans;

  const Plan& planFor(const Convolution& convolution) {
    const auto& [channels, height, width, size, stride, padding] = convolution.window;
    const std::array key{convolution.x.rows,
                         convolution.weight.rows,
                         channels,
                         height,
                         width,
                         size,
                         stride,
                         padding,
                         static_cast<std::int64_t>(convolution.x.dtype)};
    auto found = plans.find(key);
    if (found == plans.end()) found = plans.emplace(key, makePlan(handle.get(), convolution)).first;
    return found->second;
  }
};

Convolver::Convolver(const Queue& queue) : state_(std::make_unique<State>(State{queue, create<Handle>(cudnnCreate)})) {
  require(cudnnSetStream(state_->handle.get(), queue.stream));
}

Convolver::~Convolver() = default;

void Convolver::forward(const Convolution& convolution) {
  if (convolution.x.rows == 0) return;
  const Queue& queue = state_->queue;
  const Plan& plan = state_->planFor(convolution);
  const Wide wide = placeWide(queue, plan, convolution, convolution.y);
  copyUnlessSame(queue, convolution.x, wide.x);
  copyUnlessSame(queue, convolution.weight, wide.weight);
  require(cudnnConvolutionForward(state_->handle.get(), &kOne, plan.x.get(), wide.x.data, plan.weight.get(),
                                  wide.weight.data, plan.description.get(), kForward, wide.workspace,
                                  plan.workspaceBytes, &kZero, plan.y.get(), wide.y.data));
  if (convolution.bias) {
    kernels::addToChannels(queue, wide.y, convolution.bias, convolution.y);
  } else {
    copyUnlessSame(queue, wide.y, convolution.y);
  }
}

void Convolver::backward(const Convolution& convolution, const ConvolutionGradients& gradients) {
  if (convolution.x.rows == 0) return;
  const Queue& queue = state_->queue;
  if (gradients.bias) kernels::sumChannels(queue, gradients.y, gradients.bias);

  const Plan& plan = state_->planFor(convolution);
  const Wide wide = placeWide(queue, plan, convolution, gradients.y);
  copyUnlessSame(queue, convolution.x, wide.x);
  copyUnlessSame(queue, gradients.y, wide.y);
  require(cudnnConvolutionBackwardFilter(state_->handle.get(), &kOne, plan.x.get(), wide.x.data, plan.y.get(),
                                         wide.y.data, plan.description.get(), kToWeight, wide.workspace,
                                         plan.workspaceBytes, &kOne, plan.weight.get(), gradients.weight.data));
  if (!gradients.x) return;

  const Tensor& dx = gradients.x.dtype == DType::F32 ? gradients.x : wide.x;  // that copy has served
  copyUnlessSame(queue, convolution.weight, wide.weight);
  require(cudnnConvolutionBackwardData(state_->handle.get(), &kOne, plan.weight.get(), wide.weight.data, plan.y.get(),
                                       wide.y.data, plan.description.get(), kToInput, wide.workspace,
                                       plan.workspaceBytes, &kZero, plan.x.get(), dx.data));
  copyUnlessSame(queue, dx, gradients.x);
}

}  // namespace trainyard::backend::cuda
