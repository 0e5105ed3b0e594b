#include "worker/backend/cpu/cpu_backend.h"

#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "worker/backend/cpu/loops.h"

namespace trainyard::backend {
namespace {

// Below this many elements, waking the other threads costs more than they save.
constexpr std::int64_t kChunk = 1 << 16;

enum Layout : char { AsIs = 'N', Transposed = 'T' };

void multiply(const Tensor& a, Layout aLayout, const Tensor& b, Layout bLayout, const Tensor& product) {
  const std::int64_t depth = aLayout == AsIs ? a.cols : a.rows;
  const dnnl_status_t status = dnnl_sgemm(aLayout, bLayout, product.rows, product.cols, depth, 1, a.as<float>(), a.cols,
                                          b.as<float>(), b.cols, 0, product.as<float>(), product.cols);
  if (status != dnnl_success) throw std::runtime_error("oneDNN's sgemm failed with status " + std::to_string(status));
}

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }

  Tensor allocate(DType dtype, std::int64_t rows, std::int64_t cols) override {
    Tensor tensor{nullptr, dtype, rows, cols};
    tensor.data = std::aligned_alloc(kAlignment, (tensor.bytes() / kAlignment + 1) * kAlignment);
    if (!tensor) throw std::runtime_error("out of memory for a tensor of " + std::to_string(tensor.bytes()) + " bytes");
    blocks_.emplace_back(tensor.data, std::free);
    zero(tensor);
    return tensor;
  }

  void upload(const void* host, const Tensor& to) override { std::memcpy(to.data, host, to.bytes()); }
  void download(const Tensor& from, void* host) override { std::memcpy(host, from.data, from.bytes()); }
  void zero(const Tensor& tensor) override { std::memset(tensor.data, 0, tensor.bytes()); }

  void bytesToUnit(const Tensor& bytes, const Tensor& out) override {
    loops::bytesToUnit(bytes.as<std::uint8_t>(), out.as<float>(), bytes.size());
  }

  void linear(const LinearOperands& values, Activation activation) override {
    multiply(values.x, AsIs, values.weight, Transposed, values.y);
    loops::addBias(values.bias.as<float>(), activation, values.y.as<float>(), values.y.rows, values.y.cols);
  }

  void linearBackward(const LinearOperands& values, Activation activation, const LinearOperands& gradients) override {
    loops::biasGradient(values.y.as<float>(), activation, gradients.y.as<float>(), gradients.bias.as<float>(),
                        values.y.rows, values.y.cols);
    multiply(gradients.y, Transposed, values.x, AsIs, gradients.weight);
    if (gradients.x) multiply(gradients.y, AsIs, values.weight, AsIs, gradients.x);
  }

  void crossEntropy(const Tensor& logits, const Tensor& labels, const Tensor& totals, const Tensor& gradient,
                    float scale) override {
    for (std::int64_t row = 0; row < logits.rows; ++row) {
      const std::int64_t first = row * logits.cols;
      loops::crossEntropy(logits.as<float>() + first, logits.cols, labels.as<std::int32_t>()[row], *totals.as<Totals>(),
                          gradient ? gradient.as<float>() + first : nullptr, scale);
    }
  }

  void sgd(const SgdStep& step, const Tensor& gradients, const Tensor& weights, const Tensor& velocities) override {
    const std::int64_t size = weights.size();
#pragma omp parallel for schedule(static) if (size > kChunk)
    for (std::int64_t first = 0; first < size; first += kChunk) {
      loops::sgd(step, gradients.as<float>() + first, weights.as<float>() + first, velocities.as<float>() + first,
                 std::min(kChunk, size - first));
    }
  }

 private:
  std::vector<std::unique_ptr<void, void (*)(void*)>> blocks_;
};

}  // namespace

std::unique_ptr<Backend> openCpuBackend() { return std::make_unique<CpuBackend>(); }

}  // namespace trainyard::backend
