#include "worker/backend/cuda/matmul.h"

#include <cublasLt.h>

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>

#include "worker/backend/cuda/memory.h"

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
  std::optional<cublasLtMatmulAlgo_t> algorithm;
};

using PlanKey = std::tuple<std::int64_t, std::int64_t, std::int64_t, bool, bool, DType, DType, cublasLtEpilogue_t>;

void require(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLASLt failed: ") + cublasLtGetStatusString(status));
}

bool supported(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) return false;
  require(status);
  return true;
}

cublasLtEpilogue_t epilogueOf(const Product& product) {
  if (product.relu) return product.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  return product.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

template <typename T>
void set(const Plan& plan, cublasLtMatmulDescAttributes_t attribute, T value) {
  require(cublasLtMatmulDescSetAttribute(plan.description.get(), attribute, &value, sizeof value));
}

Layout layoutOf(const Tensor& tensor) {
  const cudaDataType type = tensor.dtype == DType::F32   ? CUDA_R_32F
                            : tensor.dtype == DType::F16 ? CUDA_R_16F
                                                         : CUDA_R_16BF;
  cublasLtMatrixLayout_t layout = nullptr;
  require(cublasLtMatrixLayoutCreate(&layout, type, tensor.cols, tensor.rows, tensor.cols));
  return Layout(layout);
}

Preference makePreference(DType out) {
  cublasLtMatmulPreference_t created = nullptr;
  require(cublasLtMatmulPreferenceCreate(&created));
  Preference preference(created);
  require(cublasLtMatmulPreferenceSetAttribute(created, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                               sizeof kWorkspaceBytes));
  // The other ways to split a sum round its parts to the type of the result.
  const std::uint32_t schemes =
      out == DType::F32 ? CUBLASLT_REDUCTION_SCHEME_MASK : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
  require(cublasLtMatmulPreferenceSetAttribute(created, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &schemes,
                                               sizeof schemes));
  return preference;
}

Plan makePlan(cublasLtHandle_t handle, const Product& product) {
  cublasLtMatmulDesc_t description = nullptr;
  // This takes tensor cores for 16-bit operands, and never TF32 for 32-bit ones.
  require(cublasLtMatmulDescCreate(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  Plan plan{Description(description), layoutOf(product.b), layoutOf(product.a), layoutOf(product.out)};
  set(plan, CUBLASLT_MATMUL_DESC_TRANSA, product.transposeB ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(plan, CUBLASLT_MATMUL_DESC_TRANSB, product.transposeA ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(plan, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogueOf(product));
  if (product.bias) set(plan, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias.data);

  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, description, plan.left.get(), plan.right.get(), plan.out.get(),
                                     plan.out.get(), makePreference(product.out.dtype).get(), 1, &best, &found);
  if (supported(status) && found > 0) plan.algorithm = best.algo;
  return plan;
}

}  // namespace

struct Matmul::State {
  cudaStream_t stream;
  Handle handle;
  void* workspace;
  std::map<PlanKey, Plan> plans;
};

Matmul::Matmul(const Queue& queue) {
  cublasLtHandle_t handle = nullptr;
  require(cublasLtCreate(&handle));
  state_ = std::make_unique<State>(State{queue.stream, Handle(handle), queue.memory.allocate(kWorkspaceBytes)});
}

Matmul::~Matmul() = default;

bool Matmul::tryToRun(const Product& product) {
  if (product.a.size() == 0 || product.b.size() == 0) return false;
  const PlanKey key{product.out.rows,   product.out.cols,   product.transposeA ? product.a.rows : product.a.cols,
                    product.transposeA, product.transposeB, product.a.dtype,
                    product.out.dtype,  epilogueOf(product)};
  auto found = state_->plans.find(key);
  if (found == state_->plans.end()) found = state_->plans.emplace(key, makePlan(state_->handle.get(), product)).first;
  const Plan& plan = found->second;
  if (!plan.algorithm) return false;

  if (product.bias) set(plan, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias.data);
  const float one = 1;
  const float ofAddend = product.addend ? 1 : 0;
  const Tensor& addend = product.addend ? product.addend : product.out;
  return supported(cublasLtMatmul(state_->handle.get(), plan.description.get(), &one, product.b.data, plan.left.get(),
                                  product.a.data, plan.right.get(), &ofAddend, addend.data, plan.out.get(),
                                  product.out.data, plan.out.get(), &*plan.algorithm, state_->workspace,
                                  kWorkspaceBytes, state_->stream));
}

}  // namespace trainyard::backend::cuda
