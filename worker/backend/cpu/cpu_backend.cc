#include "worker/backend/cpu/cpu_backend.h"

#include <cstring>

#include "worker/backend/cpu/convolution.h"
#include "worker/backend/cpu/operations.h"
#include "worker/backend/cpu/widened.h"

namespace trainyard::backend {
namespace {

using cpu::Widened;

NormGradients widen(Widened& wide, const NormGradients& gradients) {
  return wide.operands(gradients, {&NormGradients::y, &NormGradients::addend}, &NormGradients::x);
}

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }

  Tensor allocate(DType dtype, std::int64_t rows, std::int64_t cols) override {
    Tensor tensor{nullptr, dtype, rows, cols};
    tensor.data = blocks_.emplace_back(cpu::mapPages(tensor.bytes())).get();
    return tensor;
  }

  std::optional<std::size_t> deviceBytes() const override { return std::nullopt; }
  void upload(const void* host, const Tensor& to) override { std::memcpy(to.data, host, to.bytes()); }
  void download(const Tensor& from, void* host) override { std::memcpy(host, from.data, from.bytes()); }
  void zero(const Tensor& tensor) override { std::memset(tensor.data, 0, tensor.bytes()); }
  void replayable(const std::vector<std::int64_t>&, const std::function<void()>& work) override { work(); }

  void convert(const Tensor& from, const Tensor& to) override { cpu::convert(from, to); }

  void dropAndAdd(const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out) override {
    Widened wide(standIns_);
    cpu::dropAndAdd(wide.input(x), dropout, wide.input(addend), wide.output(out));
  }

  void activate(Activation kind, const Tensor& x, const Tensor& y) override {
    Widened wide(standIns_);
    cpu::activate(kind, wide.input(x), wide.output(y));
  }

  void activateBackward(Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx) override {
    Widened wide(standIns_);
    cpu::activateBackward(kind, wide.input(x), wide.input(dy), wide.output(dx));
  }

  void multiply(const Product& product) override {
    using P = Product;
    Widened wide(standIns_);
    cpu::multiply(wide.operands(product, {&P::a, &P::b, &P::bias, &P::addend}, &P::out));
  }

  void multiplySparse(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out) override {
    Widened wide(standIns_);
    cpu::multiplySparse(matrix, wide.input(x), bias, wide.output(out));
  }

  void sumRows(const Tensor& x, const Tensor& sums) override {
    Widened wide(standIns_);
    cpu::sumRows(wide.input(x), sums);
  }

  void lookUp(const Lookup& lookup) override {
    Widened wide(standIns_);
    cpu::lookUp(wide.operands(lookup, {&Lookup::table, &Lookup::addend}, &Lookup::out));
  }

  void lookUpBackward(const Tensor& indices, const Tensor& dy, const Tensor& dTable) override {
    Widened wide(standIns_);
    cpu::lookUpBackward(indices, wide.input(dy), dTable);
  }

  void layerNorm(const LayerNorm& norm) override {
    Widened wide(standIns_);
    cpu::layerNorm(wide.operands(norm, {&LayerNorm::x}, &LayerNorm::y));
  }

  void layerNormBackward(const LayerNorm& norm, const NormGradients& gradients) override {
    Widened wide(standIns_);
    cpu::layerNormBackward(wide.operands(norm, {&LayerNorm::x}), widen(wide, gradients), scratch_);
  }

  void batchNorm(const BatchNorm& norm) override {
    Widened wide(standIns_);
    cpu::batchNorm(wide.operands(norm, {&BatchNorm::x}, &BatchNorm::y), scratch_);
  }

  void batchNormBackward(const BatchNorm& norm, const NormGradients& gradients) override {
    Widened wide(standIns_);
    cpu::batchNormBackward(wide.operands(norm, {&BatchNorm::x}), widen(wide, gradients), scratch_);
  }

  void convolve(const Convolution& convolution) override {
    Widened wide(standIns_);
    convolutions_.forward(wide.operands(convolution, {&Convolution::x, &Convolution::weight}, &Convolution::y));
  }

  void convolveBackward(const Convolution& convolution, const ConvolutionGradients& gradients) override {
    Widened wide(standIns_);
    convolutions_.backward(wide.operands(convolution, {&Convolution::x, &Convolution::weight}),
                           wide.operands(gradients, {&ConvolutionGradients::y}, &ConvolutionGradients::x));
  }

  void pool(const Pooling& pooling) override {
    Widened wide(standIns_);
    cpu::pool(wide.operands(pooling, {&Pooling::x}, &Pooling::y));
  }

  void poolBackward(const Pooling& pooling, const Tensor& dy, const Tensor& dx) override {
    Widened wide(standIns_);
    cpu::poolBackward(wide.operands(pooling, {&Pooling::x}), wide.input(dy), wide.output(dx));
  }

  void attend(const Attention& attention) override {
    Widened wide(standIns_);
    cpu::attend(wide.operands(attention, {&Attention::qkv}, &Attention::out), scratch_);
  }

  void attendBackward(const Attention& attention, const Tensor& dOut, const Tensor& dQkv) override {
    Widened wide(standIns_);
    cpu::attendBackward(wide.operands(attention, {&Attention::qkv, &Attention::out}), wide.input(dOut),
                        wide.output(dQkv), scratch_);
  }

  void loss(const Loss& loss) override {
    Widened wide(standIns_);
    cpu::loss(wide.operands(loss, {&Loss::logits}, &Loss::gradient), scratch_);
  }

  void sumSquares(const Tensor& values, const Tensor& total) override { cpu::sumSquares(values, total, scratch_); }

  void beginUpdate(const UpdateRule& rule, const Tensor& lr, const Tensor& state) override {
    backend::beginUpdate(rule, *lr.as<float>(), *state.as<UpdateState>());
  }

  void update(const Update& update) override { cpu::update(update); }

 private:
  std::vector<cpu::Pages> blocks_;
  cpu::Scratch scratch_;
  Widened::Room standIns_;
  cpu::Convolutions convolutions_;
};

}  // namespace

std::unique_ptr<Backend> openCpuBackend() { return std::make_unique<CpuBackend>(); }

}  // namespace trainyard::backend
