#include "worker/train/learning_rate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace trainyard::train {
namespace {

double scheduled(double base, const config::LrScheduler& scheduler, std::int64_t t) {
  using Kind = config::LrScheduler::Kind;
  const double done = static_cast<double>(t) / static_cast<double>(scheduler.length);
  switch (scheduler.kind) {
    case Kind::Step:
      return base * std::pow(scheduler.gamma, std::floor(done));
    case Kind::MultiStep:
      return base *
             std::pow(scheduler.gamma, std::ranges::count_if(scheduler.milestones, [&](auto at) { return at <= t; }));
    case Kind::Linear:
      return base * std::lerp(scheduler.startFactor, scheduler.endFactor, std::min(done, 1.0));
    case Kind::Cosine:
      return scheduler.etaMin + (base - scheduler.etaMin) * (1 + std::cos(std::numbers::pi * done)) / 2;
    case Kind::Constant:
      break;
  }
  return base;
}

double warmupFactor(const config::Warmup& warmup, std::int64_t t) {
  if (t >= warmup.iters) return 1;
  const double left = 1 - static_cast<double>(t) / static_cast<double>(warmup.iters);
  if (warmup.kind == config::Warmup::Kind::Linear) return 1 - left * (1 - warmup.ratio);
  return warmup.kind == config::Warmup::Kind::Exponential ? std::pow(warmup.ratio, left) : warmup.ratio;
}

}  // namespace

double learningRate(double base, const config::LrScheduler& scheduler, std::int64_t t) {
  return scheduled(base, scheduler, t) * warmupFactor(scheduler.warmup, t);
}

}  // namespace trainyard::train
