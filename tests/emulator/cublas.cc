// cuBLASLt's product, column-major, in plain loops.
#include <cublasLt.h>

#include <algorithm>
#include <cstring>

#include "tests/emulator/stream.h"
#include "worker/backend/half.h"

using namespace trainyard::backend;

struct EmulatedCublas {};

struct EmulatedPreference {
  std::uint64_t workspaceBytes = 0;
  std::uint32_t schemes = 0;
};

struct EmulatedMatmul {
  std::int32_t transposeA = CUBLAS_OP_N;
  std::int32_t transposeB = CUBLAS_OP_N;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
};

struct EmulatedLayout {
  cudaDataType type;
  std::uint64_t rows;
  std::uint64_t cols;
  std::uint64_t stride;

  bool operator==(const EmulatedLayout&) const = default;

  float get(const void* data, std::uint64_t row, std::uint64_t col) const {
    const std::uint64_t at = col * stride + row;
    if (type == CUDA_R_32F) return static_cast<const float*>(data)[at];
    return type == CUDA_R_16F ? widen(static_cast<const Half*>(data)[at]) : widen(static_cast<const BFloat*>(data)[at]);
  }

  void put(void* data, std::uint64_t row, std::uint64_t col, float value) const {
    const std::uint64_t at = col * stride + row;
    if (type == CUDA_R_32F) static_cast<float*>(data)[at] = value;
    if (type == CUDA_R_16F) static_cast<Half*>(data)[at] = narrow<Half>(value);
    if (type == CUDA_R_16BF) static_cast<BFloat*>(data)[at] = narrow<BFloat>(value);
  }
};

namespace {

template <typename T>
cublasStatus_t create(T** handle, const T& value = {}) {
  *handle = new T(value);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename T>
cublasStatus_t destroy(T* handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

template <typename T>
cublasStatus_t assign(T& attribute, const void* value, std::size_t bytes) {
  if (bytes != sizeof attribute) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&attribute, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

bool fitTogether(const EmulatedMatmul& matmul, EmulatedLayout a, EmulatedLayout b, const EmulatedLayout& c,
                 const EmulatedLayout& d) {
  if (matmul.transposeA) std::swap(a.rows, a.cols);
  if (matmul.transposeB) std::swap(b.rows, b.cols);
  return a.rows == d.rows && a.cols == b.rows && b.cols == d.cols && c == d && a.type == b.type &&
         (d.type == a.type || d.type == CUDA_R_32F);
}

}  // namespace

const char* cublasLtGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "invalid value" : "not supported";
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(handle); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmul) { return destroy(matmul); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy(layout); }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) { return create(preference); }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) { return destroy(preference); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmul, cublasComputeType_t, cudaDataType) {
  return create(matmul);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmul, cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, std::size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSA) return assign(matmul->transposeA, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSB) return assign(matmul->transposeB, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_EPILOGUE) return assign(matmul->epilogue, value, bytes);
  return assign(matmul->bias, value, bytes);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, std::uint64_t rows,
                                          std::uint64_t cols, std::int64_t stride) {
  return create(layout, {type, rows, cols, static_cast<std::uint64_t>(stride)});
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                                                    std::size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) return assign(preference->workspaceBytes, value, bytes);
  return assign(preference->schemes, value, bytes);
}

// It finds nothing for BF16 with an odd stride, so that the backend's own kernel is tested too.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t matmul, cublasLtMatrixLayout_t a,
                                              cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                                              cublasLtMatrixLayout_t d, cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t*, int* found) {
  if (!fitTogether(*matmul, *a, *b, *c, *d)) return CUBLAS_STATUS_INVALID_VALUE;
  *found = a->type != CUDA_R_16BF || (a->stride | b->stride) % 2 == 0;
  return *found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t matmul, const void* alpha, const void* a,
                              cublasLtMatrixLayout_t aLayout, const void* b, cublasLtMatrixLayout_t bLayout,
                              const void* beta, const void* c, cublasLtMatrixLayout_t cLayout, void* d,
                              cublasLtMatrixLayout_t dLayout, const cublasLtMatmulAlgo_t*, void* workspace, std::size_t,
                              cudaStream_t stream) {
  // The heuristic assumes this alignment unless it is told another.
  for (const void* pointer : std::initializer_list<const void*>{a, b, c, d, workspace, matmul->bias}) {
    if (reinterpret_cast<std::uintptr_t>(pointer) % 256 != 0) return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (!fitTogether(*matmul, *aLayout, *bLayout, *cLayout, *dLayout)) return CUBLAS_STATUS_INVALID_VALUE;
  const float ofProduct = *static_cast<const float*>(alpha);
  const float ofC = *static_cast<const float*>(beta);
  trainyard::emulator::enqueue(stream, [=, how = *matmul, left = *aLayout, right = *bLayout, out = *dLayout] {
    for (std::uint64_t col = 0; col < out.cols; ++col) {
      for (std::uint64_t row = 0; row < out.rows; ++row) {
        float sum = 0;
        for (std::uint64_t k = 0; k < (how.transposeA ? left.rows : left.cols); ++k) {
          sum += (how.transposeA ? left.get(a, k, row) : left.get(a, row, k)) *
                 (how.transposeB ? right.get(b, col, k) : right.get(b, k, col));
        }
        sum = ofProduct * sum + (ofC == 0 ? 0 : ofC * out.get(c, row, col));
        if (how.epilogue & CUBLASLT_EPILOGUE_BIAS) sum += out.get(how.bias, row, 0);
        out.put(d, row, col, how.epilogue & CUBLASLT_EPILOGUE_RELU ? std::max(sum, 0.0F) : sum);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
