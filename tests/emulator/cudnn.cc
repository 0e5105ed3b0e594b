// cuDNN's convolution of floats in NCHW, in plain loops.
#include <cudnn.h>

#include <cstring>
#include <vector>

#include "tests/emulator/stream.h"

struct EmulatedCudnn {
  cudaStream_t stream = nullptr;
};

struct EmulatedImages {
  int count, channels, height, width;

  int size() const { return count * channels * height * width; }
  int index(int n, int c, int h, int w) const { return ((n * channels + c) * height + h) * width + w; }
};

struct EmulatedFilters : EmulatedImages {};

struct EmulatedConvolution {
  int padHeight, padWidth, strideHeight, strideWidth;
};

namespace {

// Spoiled by every call, to show a workspace that is too small or lies on an operand.
constexpr std::size_t kWorkspaceBytes = 1000;

struct Problem {
  EmulatedImages x;
  EmulatedFilters weight;
  EmulatedConvolution window;
  EmulatedImages y;

  bool valid() const {
    return x.count == y.count && x.channels == weight.channels && y.channels == weight.count &&
           y.height == 1 + (x.height + 2 * window.padHeight - weight.height) / window.strideHeight &&
           y.width == 1 + (x.width + 2 * window.padWidth - weight.width) / window.strideWidth;
  }

  // With the indices in x, the weight and y of each product that makes up y.
  template <typename Visit>
  void forEachTerm(Visit visit) const {
    const int taps = weight.size() / weight.count;
    for (int out = 0; out < y.size(); ++out) {
      const int plane = out / y.width / y.height;
      for (int tap = 0; tap < taps; ++tap) {
        const int h =
            out / y.width % y.height * window.strideHeight - window.padHeight + tap / weight.width % weight.height;
        const int w = out % y.width * window.strideWidth - window.padWidth + tap % weight.width;
        if (h < 0 || h >= x.height || w < 0 || w >= x.width) continue;
        visit(x.index(plane / y.channels, tap / weight.width / weight.height, h, w), plane % y.channels * taps + tap,
              out);
      }
    }
  }
};

float at(const void* values, int index) { return static_cast<const float*>(values)[index]; }

struct Result {
  const void* alpha;
  const void* beta;
  void* data;
  int size;
};

// result = alpha sums + beta result, where `add` puts each term into the sums.
template <typename Add>
cudnnStatus_t run(cudnnHandle_t handle, const Problem& problem, void* workspace, std::size_t bytes,
                  const Result& result, Add add) {
  if (!problem.valid() || bytes < kWorkspaceBytes) return CUDNN_STATUS_BAD_PARAM;
  trainyard::emulator::enqueue(handle->stream, [=, alpha = at(result.alpha, 0), beta = at(result.beta, 0)] {
    std::memset(workspace, 0xFF, bytes);
    std::vector<double> sums(result.size);
    problem.forEachTerm([&](int inX, int inWeight, int inY) { add(sums, inX, inWeight, inY); });
    for (int i = 0; i < result.size; ++i) {
      static_cast<float*>(result.data)[i] = alpha * sums[i] + (beta == 0 ? 0 : beta * at(result.data, i));
    }
  });
  return CUDNN_STATUS_SUCCESS;
}

template <typename T>
cudnnStatus_t give(T* result, T value) {
  *result = value;
  return CUDNN_STATUS_SUCCESS;
}

template <typename T>
cudnnStatus_t destroy(T* handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

const char* cudnnGetErrorString(cudnnStatus_t) { return "bad parameter"; }
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return give(handle, new EmulatedCudnn); }
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return destroy(handle); }
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) { return give(&handle->stream, stream); }
cudnnStatus_t cudnnCreateTensorDescriptor(EmulatedImages** images) { return give(images, new EmulatedImages); }
cudnnStatus_t cudnnDestroyTensorDescriptor(EmulatedImages* images) { return destroy(images); }
cudnnStatus_t cudnnCreateFilterDescriptor(EmulatedFilters** filters) { return give(filters, new EmulatedFilters); }
cudnnStatus_t cudnnDestroyFilterDescriptor(EmulatedFilters* filters) { return destroy(filters); }
cudnnStatus_t cudnnDestroyConvolutionDescriptor(EmulatedConvolution* window) { return destroy(window); }
cudnnStatus_t cudnnSetConvolutionMathType(EmulatedConvolution*, cudnnMathType_t) { return CUDNN_STATUS_SUCCESS; }

cudnnStatus_t cudnnCreateConvolutionDescriptor(EmulatedConvolution** window) {
  return give(window, new EmulatedConvolution);
}

cudnnStatus_t cudnnSetTensor4dDescriptor(EmulatedImages* images, cudnnTensorFormat_t, cudnnDataType_t, int count,
                                         int channels, int height, int width) {
  return give(images, {count, channels, height, width});
}

cudnnStatus_t cudnnSetFilter4dDescriptor(EmulatedFilters* filters, cudnnDataType_t, cudnnTensorFormat_t, int count,
                                         int channels, int height, int width) {
  return give(filters, {{count, channels, height, width}});
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(EmulatedConvolution* window, int padHeight, int padWidth,
                                              int strideHeight, int strideWidth, int dilationHeight, int dilationWidth,
                                              cudnnConvolutionMode_t, cudnnDataType_t) {
  if (dilationHeight != 1 || dilationWidth != 1) return CUDNN_STATUS_BAD_PARAM;
  return give(window, {padHeight, padWidth, strideHeight, strideWidth});
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, EmulatedImages* x, EmulatedFilters* weight,
                                                      EmulatedConvolution* window, EmulatedImages* y,
                                                      cudnnConvolutionFwdAlgo_t, std::size_t* bytes) {
  return Problem{*x, *weight, *window, *y}.valid() ? give(bytes, kWorkspaceBytes) : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t handle, EmulatedFilters* weight,
                                                           EmulatedImages* y, EmulatedConvolution* window,
                                                           EmulatedImages* x, cudnnConvolutionBwdDataAlgo_t,
                                                           std::size_t* bytes) {
  return cudnnGetConvolutionForwardWorkspaceSize(handle, x, weight, window, y, {}, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t handle, EmulatedImages* x, EmulatedImages* y,
                                                             EmulatedConvolution* window, EmulatedFilters* weight,
                                                             cudnnConvolutionBwdFilterAlgo_t, std::size_t* bytes) {
  return cudnnGetConvolutionForwardWorkspaceSize(handle, x, weight, window, y, {}, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, EmulatedImages* xShape, const void* x,
                                      EmulatedFilters* weightShape, const void* weight, EmulatedConvolution* window,
                                      cudnnConvolutionFwdAlgo_t, void* workspace, std::size_t bytes, const void* beta,
                                      EmulatedImages* yShape, void* y) {
  return run(handle, {*xShape, *weightShape, *window, *yShape}, workspace, bytes, {alpha, beta, y, yShape->size()},
             [=](auto& sums, int inX, int inWeight, int inY) { sums[inY] += at(x, inX) * at(weight, inWeight); });
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha, EmulatedFilters* weightShape,
                                           const void* weight, EmulatedImages* yShape, const void* dy,
                                           EmulatedConvolution* window, cudnnConvolutionBwdDataAlgo_t, void* workspace,
                                           std::size_t bytes, const void* beta, EmulatedImages* xShape, void* dx) {
  return run(handle, {*xShape, *weightShape, *window, *yShape}, workspace, bytes, {alpha, beta, dx, xShape->size()},
             [=](auto& sums, int inX, int inWeight, int inY) { sums[inX] += at(dy, inY) * at(weight, inWeight); });
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, EmulatedImages* xShape,
                                             const void* x, EmulatedImages* yShape, const void* dy,
                                             EmulatedConvolution* window, cudnnConvolutionBwdFilterAlgo_t,
                                             void* workspace, std::size_t bytes, const void* beta,
                                             EmulatedFilters* weightShape, void* dWeight) {
  return run(handle, {*xShape, *weightShape, *window, *yShape}, workspace, bytes,
             {alpha, beta, dWeight, weightShape->size()},
             [=](auto& sums, int inX, int inWeight, int inY) { sums[inWeight] += at(dy, inY) * at(x, inX); });
}
