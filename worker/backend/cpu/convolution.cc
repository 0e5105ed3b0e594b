// oneDNN's fast kernels want layouts of their own, so operands are reordered through scratch on the way in and out.
#include "worker/backend/cpu/convolution.h"

#include <omp.h>

#include <array>
#include <map>
#include <oneapi/dnnl/dnnl.hpp>

#include "worker/backend/cpu/memory.h"

namespace trainyard::backend::cpu {
namespace {

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;

enum class Pass { Forward, BackwardData, BackwardWeights };
enum class Use { Read, Write, Add };

// One operand of a primitive.
struct Port {
  Use use;
  dnnl::memory ours;
  dnnl::memory theirs;    // the same, unless there is a reorder
  dnnl::reorder reorder;  // in the direction of the use
};

struct Plan {
  dnnl::primitive primitive;
  std::vector<Port> ports;
  dnnl::memory scratchpad;
  std::unordered_map<int, dnnl::memory> arguments;

  void addPort(const dnnl::primitive_desc& chosen, int argument, const Layout& layout, Use use) {
    const Layout wanted = chosen.query_md(dnnl::query::exec_arg_md, argument);
    const dnnl::memory ours(layout, chosen.get_engine(), DNNL_MEMORY_NONE);
    Port& port = ports.emplace_back(Port{use, ours, ours});
    if (use == Use::Add || wanted != layout) {
      port.theirs = dnnl::memory(wanted, chosen.get_engine(), DNNL_MEMORY_NONE);
      dnnl::post_ops after;
      if (use == Use::Add) after.append_sum();
      dnnl::primitive_attr attributes;
      attributes.set_post_ops(after);
      port.reorder = use == Use::Read ? dnnl::reorder(ours, port.theirs) : dnnl::reorder(port.theirs, ours, attributes);
    }
    arguments[argument] = port.theirs;
  }
};

Layout layoutOf(const dnnl::memory::dims& shape, Tag tag) { return {shape, dnnl::memory::data_type::f32, tag}; }
Layout anyLike(const Layout& layout) { return layout.is_zero() ? layout : layoutOf(layout.dims(), Tag::any); }

Plan makePlan(const dnnl::engine& engine, Pass pass, const Convolution& convolution, bool hasBias) {
  const Window& window = convolution.window;
  const std::int64_t images = convolution.x.rows;
  const std::int64_t filters = convolution.weight.rows;
  const Layout x = layoutOf({images, window.channels, window.height, window.width}, Tag::nchw);
  const Layout weight = layoutOf({filters, window.channels, window.size, window.size}, Tag::oihw);
  const Layout bias = hasBias ? layoutOf({filters}, Tag::x) : Layout();
  const Layout y = layoutOf({images, filters, window.outHeight(), window.outWidth()}, Tag::nchw);
  const dnnl::memory::dims strides(2, window.stride);
  const dnnl::memory::dims padding(2, window.padding);
  const auto direct = dnnl::algorithm::convolution_direct;
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);

  const dnnl::convolution_forward::primitive_desc forward(
      {dnnl::prop_kind::forward_training, direct, anyLike(x), anyLike(weight), bias, anyLike(y), strides, padding,
       padding},
      attributes, engine);
  dnnl::primitive_desc chosen = forward;
  Plan plan;
  if (pass == Pass::Forward) {
    plan.addPort(chosen, DNNL_ARG_SRC, x, Use::Read);
    plan.addPort(chosen, DNNL_ARG_WEIGHTS, weight, Use::Read);
    plan.addPort(chosen, DNNL_ARG_DST, y, Use::Write);
    if (hasBias) plan.addPort(chosen, DNNL_ARG_BIAS, bias, Use::Read);
  } else if (pass == Pass::BackwardData) {
    chosen = dnnl::convolution_backward_data::primitive_desc(
        {direct, anyLike(x), anyLike(weight), anyLike(y), strides, padding, padding}, attributes, engine, forward);
    plan.addPort(chosen, DNNL_ARG_DIFF_SRC, x, Use::Write);
    plan.addPort(chosen, DNNL_ARG_WEIGHTS, weight, Use::Read);
    plan.addPort(chosen, DNNL_ARG_DIFF_DST, y, Use::Read);
  } else {
    chosen = dnnl::convolution_backward_weights::primitive_desc(
        {direct, anyLike(x), anyLike(weight), bias, anyLike(y), strides, padding, padding}, attributes, engine,
        forward);
    plan.addPort(chosen, DNNL_ARG_SRC, x, Use::Read);
    plan.addPort(chosen, DNNL_ARG_DIFF_WEIGHTS, weight, Use::Add);
    plan.addPort(chosen, DNNL_ARG_DIFF_DST, y, Use::Read);
    if (hasBias) plan.addPort(chosen, DNNL_ARG_DIFF_BIAS, bias, Use::Add);
  }
  plan.primitive = dnnl::primitive(chosen);
  plan.scratchpad = dnnl::memory(chosen.scratchpad_desc(), engine, DNNL_MEMORY_NONE);
  plan.arguments[DNNL_ARG_SCRATCHPAD] = plan.scratchpad;
  return plan;
}

void placeIn(Scratch& scratch, const dnnl::memory& memory) {
  memory.set_data_handle(scratch.take<std::byte>(memory.get_desc().get_size()));
}

}  // namespace

class Convolutions::Plans {
 public:
  // x, the weight, y and the optional bias, or their gradients: in the order of a plan's ports.
  using Operands = std::array<Tensor, 4>;

  void run(Pass pass, const Convolution& convolution, const Operands& operands) {
    Plan& plan = planFor(pass, convolution, static_cast<bool>(operands.back()));
    for (std::size_t i = 0; i < plan.ports.size(); ++i) {
      Port& port = plan.ports[i];
      port.ours.set_data_handle(operands[i].data);
      if (!port.reorder) continue;
      placeIn(reordered_[i], port.theirs);
      if (port.use == Use::Read) port.reorder.execute(stream_, port.ours, port.theirs);
    }
    placeIn(scratchpad_, plan.scratchpad);
    plan.primitive.execute(stream_, plan.arguments);
    for (Port& port : plan.ports) {
      if (port.reorder && port.use != Use::Read) port.reorder.execute(stream_, port.theirs, port.ours);
    }
    stream_.wait();
  }

 private:
  using Key = std::array<std::int64_t, 11>;

  Plan& planFor(Pass pass, const Convolution& convolution, bool hasBias) {
    const auto& [channels, height, width, size, stride, padding] = convolution.window;
    const Key key{static_cast<int>(pass),
                  hasBias,
                  omp_get_max_threads(),
                  convolution.x.rows,
                  convolution.weight.rows,
                  channels,
                  height,
                  width,
                  size,
                  stride,
                  padding};
    auto found = plans_.find(key);
    if (found == plans_.end()) found = plans_.emplace(key, makePlan(engine_, pass, convolution, hasBias)).first;
    return found->second;
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<Key, Plan> plans_;
  std::array<Scratch, std::tuple_size_v<Operands>> reordered_;
  Scratch scratchpad_;
};

Convolutions::Convolutions() : plans_(std::make_unique<Plans>()) {}
Convolutions::~Convolutions() = default;

void Convolutions::forward(const Convolution& convolution) {
  plans_->run(Pass::Forward, convolution, {convolution.x, convolution.weight, convolution.y, convolution.bias});
}

void Convolutions::backward(const Convolution& convolution, const ConvolutionGradients& gradients) {
  plans_->run(Pass::BackwardWeights, convolution, {convolution.x, gradients.weight, gradients.y, gradients.bias});
  if (gradients.x) plans_->run(Pass::BackwardData, convolution, {gradients.x, convolution.weight, gradients.y});
}

}  // namespace trainyard::backend::cpu
