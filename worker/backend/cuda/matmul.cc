#include "worker/backend/cuda/matmul.h"

#include <cublasLt.h>

#include <map>
#include <stdexcept>
#include <string>
#include <tuple>

#include "worker/backend/cuda/runtime.h"

namespace trainyard::backend::cuda {
namespace {

constexpr std::size_t kWorkspaceBytes = 32 << 20;  // NVIDIA's advice for Hopper

using Handle = Owned<cublasLtHandle_t, cublasLtDestroy>;
using Description = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;
using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
using Preference = Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy>;

// cuBLAS is column-major, and sees each of our matrices as its transpose. So it is asked for outᵀ = bᵀ aᵀ.
struct Plan {
  Description description;
  Layout left;   // b
  Layout right;  // a
  Layout out;
  cublasLtMatmulAlgo_t algorithm{};
};

using PlanKey = std::tuple<std::int64_t, std::int64_t, std::int64_t, bool, bool, cublasLtEpilogue_t>;

void require(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLASLt failed: ") + cublasLtGetStatusString(status));
}

cublasLtEpilogue_t epilogueOf(const Product& product) {
  if (product.activation == Activation::Relu)
    return product.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  return product.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

template <typename T>
void set(const Plan& plan, cublasLtMatmulDescAttributes_t attribute, T value) {
  require(cublasLtMatmulDescSetAttribute(plan.description.get(), attribute, &value, sizeof value));
}

Layout layoutOf(const Tensor& tensor) {
  cublasLtMatrixLayout_t layout = nullptr;
  require(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, tensor.cols, tensor.rows, tensor.cols));
  return Layout(layout);
}

Preference makePreference() {
  cublasLtMatmulPreference_t created = nullptr;
  require(cublasLtMatmulPreferenceCreate(&created));
  Preference preference(created);
  require(cublasLtMatmulPreferenceSetAttribute(created, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                               sizeof kWorkspaceBytes));
  return preference;
}

Plan makePlan(cublasLtHandle_t handle, const Product& product) {
  cublasLtMatmulDesc_t description = nullptr;
  require(cublasLtMatmulDescCreate(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  Plan plan{Description(description), layoutOf(product.b), layoutOf(product.a), layoutOf(product.out)};
  set(plan, CUBLASLT_MATMUL_DESC_TRANSA, product.transposeB ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(plan, CUBLASLT_MATMUL_DESC_TRANSB, product.transposeA ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(plan, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogueOf(product));
  if (product.bias) set(plan, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias.data);

  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  require(cublasLtMatmulAlgoGetHeuristic(handle, description, plan.left.get(), plan.right.get(), plan.out.get(),
                                         plan.out.get(), makePreference().get(), 1, &best, &found));
  if (found == 0) require(CUBLAS_STATUS_NOT_SUPPORTED);
  plan.algorithm = best.algo;
  return plan;
}

}  // namespace

struct Matmul::State {
  cudaStream_t stream;
  Handle handle;
  DeviceMemory workspace;
  std::map<PlanKey, Plan> plans;
};

Matmul::Matmul(cudaStream_t stream) {
  cublasLtHandle_t handle = nullptr;
  require(cublasLtCreate(&handle));
  state_ = std::make_unique<State>(State{stream, Handle(handle), allocateOnDevice(kWorkspaceBytes)});
}

Matmul::~Matmul() = default;

void Matmul::run(const Product& product) {
  const PlanKey key{product.out.rows,   product.out.cols,   product.transposeA ? product.a.rows : product.a.cols,
                    product.transposeA, product.transposeB, epilogueOf(product)};
  auto found = state_->plans.find(key);
  if (found == state_->plans.end()) found = state_->plans.emplace(key, makePlan(state_->handle.get(), product)).first;
  const Plan& plan = found->second;

  if (product.bias) set(plan, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias.data);
  const float one = 1;
  const float zero = 0;
  require(cublasLtMatmul(state_->handle.get(), plan.description.get(), &one, product.b.data, plan.left.get(),
                         product.a.data, plan.right.get(), &zero, product.out.data, plan.out.get(), product.out.data,
                         plan.out.get(), &plan.algorithm, state_->workspace.get(), kWorkspaceBytes, state_->stream));
}

}  // namespace trainyard::backend::cuda
