// The optimizer, and the hooks that set its options and the precision.
#include <tuple>

#include "worker/config/readers.h"

namespace trainyard::config {
namespace {

constexpr Range<double> kLossScale{1e-9, 1e30};

void readOptions(Section& in, Optimizer& optimizer) {
  set(optimizer.cumulativeIters, in.integer("cumulative_iters", {1, 1 << 20}));
  in.section("grad_clip", Need::Optional, [&](Section& clip) {
    set(optimizer.maxNorm, clip.number("max_norm", {1e-9, 1e30}, Need::Required));
    clip.only("norm_type", "2");
    clip.only("error_if_nonfinite", "false");
  });
  set(optimizer.shardState, in.flag("shard_state"));
  in.choices("loss_keys", {"loss"});
}

void readSgd(Section& in, Optimizer& optimizer) {
  set(optimizer.momentum, in.number("momentum", kFraction));
  set(optimizer.dampening, in.number("dampening", kFraction));
  set(optimizer.nesterov, in.flag("nesterov"));
  if (optimizer.nesterov && (optimizer.momentum == 0 || optimizer.dampening != 0)) {
    in.refuse("nesterov", "needs a momentum above 0, and no dampening");
  }
}

void readAdam(Section& in, Optimizer& optimizer) {
  if (const auto betas = in.pair("betas", kBelowOne)) std::tie(optimizer.beta1, optimizer.beta2) = *betas;
  set(optimizer.eps, in.number("eps", kEpsilon));
  in.only("amsgrad", "false");
  in.ignore({"capturable"});
}

Precision readType(Section& in) {
  const bool bfloat = in.choice("dtype", {"float16", "bfloat16"}) == "bfloat16";
  return bfloat ? Precision{.kind = Precision::Kind::BFloat16} : scaledFloat16();
}

Precision readTorchAmp(Section& in) {
  Precision precision = readType(in);
  if (in.form("loss_scale") == Section::Form::Object) {
    in.section("loss_scale", Need::Optional, [&](Section& scaler) {
      set(precision.lossScale, scaler.number("init_scale", kLossScale));
      set(precision.growthFactor, scaler.number("growth_factor", {1.000001, 1000}));
      set(precision.backoffFactor, scaler.number("backoff_factor", {0.001, kBelowOne.max}));
      set(precision.growthInterval, scaler.integer("growth_interval", kCount));
      scaler.only("enabled", "true");
    });
  } else if (const auto scale = in.number("loss_scale", kLossScale)) {
    precision = {.kind = precision.kind, .lossScale = *scale};
  }
  if (precision.kind == Precision::Kind::BFloat16 && in.has("loss_scale")) {
    in.refuse("loss_scale", "bfloat16 has the range of float32 and is never scaled; remove it");
  }
  return precision;
}

Precision readApexAmp(Section& in) {
  const Precision precision = readType(in);
  const auto level = in.choice("opt_level", {"O0", "O1", "O2", "O3"});
  if (level == "O0") return {};
  return level == "O3" ? Precision{.kind = precision.kind} : precision;  // Apex does not scale the loss at O3
}

}  // namespace

Precision scaledFloat16() { return {.kind = Precision::Kind::Float16, .lossScale = 65536, .growthInterval = 2000}; }

void readOptimizer(Section& in, Optimizer& optimizer) {
  const auto type = in.type({"SGD", "Adam", "AdamW"}, {"ASGD", "Adadelta", "Adafactor", "Adagrad", "Adamax", "LBFGS",
                                                       "Muon", "NAdam", "RAdam", "RMSprop", "Rprop", "SparseAdam"});
  if (!type) return;
  if (type == "Adam") optimizer.kind = Optimizer::Kind::Adam;
  if (type == "AdamW") optimizer.kind = Optimizer::Kind::AdamW;
  set(optimizer.lr, in.number("lr", kRate));
  optimizer.weightDecay = in.number("weight_decay", kRate).value_or(type == "AdamW" ? 0.01 : 0);
  (type == "SGD" ? readSgd : readAdam)(in, optimizer);
  in.section("options", Need::Optional, [&](Section& options) { readOptions(options, optimizer); });
  in.only("maximize", "false");
  in.only("differentiable", "false");
  in.ignore({"foreach", "fused"});
}

void readOptimizerHook(Section& in, const std::string& type, Train& train) {
  if (type == "TorchAMPOptimizerHook") train.precision = readTorchAmp(in);
  if (type == "ApexAMPOptimizerHook") train.precision = readApexAmp(in);
  readOptions(in, train.optimizer);
}

}  // namespace trainyard::config
