// As much of cuDNN as the backend uses. cudnn.cc defines it.
#pragma once

#include <cuda_runtime_api.h>

enum cudnnStatus_t { CUDNN_STATUS_SUCCESS, CUDNN_STATUS_BAD_PARAM };
enum cudnnDataType_t { CUDNN_DATA_FLOAT };
enum cudnnTensorFormat_t { CUDNN_TENSOR_NCHW };
enum cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION };
enum cudnnMathType_t { CUDNN_DEFAULT_MATH, CUDNN_FMA_MATH };
enum cudnnConvolutionFwdAlgo_t { CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM };
enum cudnnConvolutionBwdDataAlgo_t { CUDNN_CONVOLUTION_BWD_DATA_ALGO_1 };
enum cudnnConvolutionBwdFilterAlgo_t { CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1 };

using cudnnHandle_t = struct EmulatedCudnn*;
using cudnnTensorDescriptor_t = struct EmulatedImages*;
using cudnnFilterDescriptor_t = struct EmulatedFilters*;
using cudnnConvolutionDescriptor_t = struct EmulatedConvolution*;

const char* cudnnGetErrorString(cudnnStatus_t);
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle);
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle);
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream);
cudnnStatus_t cudnnCreateTensorDescriptor(EmulatedImages** images);
cudnnStatus_t cudnnDestroyTensorDescriptor(EmulatedImages* images);
cudnnStatus_t cudnnCreateFilterDescriptor(EmulatedFilters** filters);
cudnnStatus_t cudnnDestroyFilterDescriptor(EmulatedFilters* filters);
cudnnStatus_t cudnnDestroyConvolutionDescriptor(EmulatedConvolution* window);
cudnnStatus_t cudnnSetConvolutionMathType(EmulatedConvolution*, cudnnMathType_t);
cudnnStatus_t cudnnCreateConvolutionDescriptor(EmulatedConvolution** window);
cudnnStatus_t cudnnSetTensor4dDescriptor(EmulatedImages* images, cudnnTensorFormat_t, cudnnDataType_t, int count,
                                         int channels, int height, int width);
cudnnStatus_t cudnnSetFilter4dDescriptor(EmulatedFilters* filters, cudnnDataType_t, cudnnTensorFormat_t, int count,
                                         int channels, int height, int width);
cudnnStatus_t cudnnSetConvolution2dDescriptor(EmulatedConvolution* window, int padHeight, int padWidth,
                                              int strideHeight, int strideWidth, int dilationHeight, int dilationWidth,
                                              cudnnConvolutionMode_t, cudnnDataType_t);
cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, EmulatedImages* x, EmulatedFilters* weight,
                                                      EmulatedConvolution* window, EmulatedImages* y,
                                                      cudnnConvolutionFwdAlgo_t, std::size_t* bytes);
cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t handle, EmulatedFilters* weight,
                                                           EmulatedImages* y, EmulatedConvolution* window,
                                                           EmulatedImages* x, cudnnConvolutionBwdDataAlgo_t,
                                                           std::size_t* bytes);
cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t handle, EmulatedImages* x, EmulatedImages* y,
                                                             EmulatedConvolution* window, EmulatedFilters* weight,
                                                             cudnnConvolutionBwdFilterAlgo_t, std::size_t* bytes);
cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, EmulatedImages* xShape, const void* x,
                                      EmulatedFilters* weightShape, const void* weight, EmulatedConvolution* window,
                                      cudnnConvolutionFwdAlgo_t, void* workspace, std::size_t bytes, const void* beta,
                                      EmulatedImages* yShape, void* y);
cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha, EmulatedFilters* weightShape,
                                           const void* weight, EmulatedImages* yShape, const void* dy,
                                           EmulatedConvolution* window, cudnnConvolutionBwdDataAlgo_t, void* workspace,
                                           std::size_t bytes, const void* beta, EmulatedImages* xShape, void* dx);
cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, EmulatedImages* xShape,
                                             const void* x, EmulatedImages* yShape, const void* dy,
                                             EmulatedConvolution* window, cudnnConvolutionBwdFilterAlgo_t,
                                             void* workspace, std::size_t bytes, const void* beta,
                                             EmulatedFilters* weightShape, void* dWeight);
