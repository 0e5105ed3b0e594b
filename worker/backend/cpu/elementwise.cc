#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

Split elementsOf(const Tensor& tensor) { return {tensor.size(), 1, kLanes}; }

float valueOf(std::uint8_t byte) { return byteToUnit(byte); }
float valueOf(auto number) { return widen(number); }

template <typename From, typename To>
void convertEach(const From* from, To* to, std::int64_t count) {
  forEach(count, [=](std::int64_t i) { to[i] = narrow<To>(valueOf(from[i])); });
}

template <typename From>
void convertFrom(const Tensor& from, const Tensor& to, Part part) {
  const From* values = from.as<From>() + part.begin;
  if (to.dtype == DType::F16) return convertEach(values, to.as<Half>() + part.begin, part.size());
  if (to.dtype == DType::BF16) return convertEach(values, to.as<BFloat>() + part.begin, part.size());
  convertEach(values, to.as<float>() + part.begin, part.size());
}

VECTORISED void convertPart(const Tensor& from, const Tensor& to, Part part) {
  if (from.dtype == DType::U8) return convertFrom<std::uint8_t>(from, to, part);
  if (from.dtype == DType::F16) return convertFrom<Half>(from, to, part);
  if (from.dtype == DType::BF16) return convertFrom<BFloat>(from, to, part);
  convertFrom<float>(from, to, part);
}

VECTORISED void dropAndAddPart(const Tensor& xs, const Dropout& dropout, const Tensor& addends, const Tensor& outs,
                               Part part) {
  const float* x = floats(xs, part.begin);
  const float* addend = floats(addends, part.begin);
  float* out = floats(outs, part.begin);
  const auto store = [&](auto dropped) {
    if (addend) return forEach(part.size(), [=](std::int64_t i) { out[i] = dropped(i) + addend[i]; });
    forEach(part.size(), [=](std::int64_t i) { out[i] = dropped(i); });
  };
  if (dropout.probability == 0) return store([=](std::int64_t i) { return x[i]; });
  const DropoutMask mask = dropoutMask(dropout.seed.as<std::uint32_t>(), dropout.site, dropout.probability);
  const std::int64_t first = dropout.firstIndex + part.begin;
  store([=](std::int64_t i) { return x[i] * dropoutFactor(mask, first + i); });
}

// Gives each kind a loop of its own, with no choice left inside it.
template <typename Body>
void forEachActivated(Activation kind, std::int64_t count, Body body) {
  const auto loop = [&]<Activation... kKinds>() {
    ((kind == kKinds ? forEach(count, [=](std::int64_t i) { body(kKinds, i); }) : void()), ...);
  };
  using enum Activation;
  loop.template operator()<None, Relu, Gelu, GeluTanh, Silu, Sigmoid, Tanh>();
}

VECTORISED void activatePart(Activation kind, const float* x, float* y, std::int64_t count) {
  forEachActivated(kind, count, [=](Activation known, std::int64_t i) { y[i] = activated(known, x[i]); });
}

VECTORISED void activatePartBackward(Activation kind, const float* x, const float* dy, float* dx, std::int64_t count) {
  forEachActivated(kind, count,
                   [=](Activation known, std::int64_t i) { dx[i] = activationGradient(known, x[i], dy[i]); });
}

}  // namespace

void convert(const Tensor& from, const Tensor& to) {
  elementsOf(from).run([&](Part part) { convertPart(from, to, part); });
}

void dropAndAdd(const Tensor& x, const Dropout& dropout, const Tensor& addend, const Tensor& out) {
  elementsOf(x).run([&](Part part) { dropAndAddPart(x, dropout, addend, out, part); });
}

void activate(Activation kind, const Tensor& x, const Tensor& y) {
  elementsOf(x).run([&](Part part) { activatePart(kind, floats(x, part.begin), floats(y, part.begin), part.size()); });
}

void activateBackward(Activation kind, const Tensor& x, const Tensor& dy, const Tensor& dx) {
  elementsOf(x).run([&](Part part) {
    activatePartBackward(kind, floats(x, part.begin), floats(dy, part.begin), floats(dx, part.begin), part.size());
  });
}

}  // namespace trainyard::backend::cpu
