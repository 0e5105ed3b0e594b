#include "worker/train/goals.h"

namespace trainyard::train {
namespace {

bool improve(const config::Goal& goal, double value, double margin, double& best) {
  const double gain = goal.higherIsBetter ? value - best : best - value;
  const bool better = std::isnan(best) ? !std::isnan(value) : gain > margin;
  if (better) best = value;
  return better;
}

}  // namespace

bool isNewBest(const config::BestCheckpoint& options, double value, Standing& standing) {
  return improve(options.goal, value, 0, standing.bestSaved);
}

void judgePatience(const config::EarlyStop& options, double value, Standing& standing) {
  const bool better = improve(options.goal, value, options.minDelta, standing.bestForPatience);
  standing.evaluationsWithoutGain = better ? 0 : standing.evaluationsWithoutGain + 1;
  standing.stopping |= !better && standing.evaluationsWithoutGain >= options.patience;
  standing.stopping |= options.checkFinite && !std::isfinite(value);
}

}  // namespace trainyard::train
