#include "worker/train/metrics.h"

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "common/text.h"

namespace trainyard::train {
namespace {

double f1Of(const engine::ClassCounts& counts) {
  return counts.both == 0 ? 0 : 2 * counts.both / (counts.labelled + counts.predicted);
}

// As in scikit-learn, over the classes that occur as a label or a prediction.
double macroF1(const std::vector<engine::ClassCounts>& classes) {
  double sum = 0;
  double occurring = 0;
  for (const engine::ClassCounts& counts : classes) {
    sum += f1Of(counts);
    occurring += counts.labelled + counts.predicted > 0 ? 1 : 0;
  }
  return sum / occurring;
}

}  // namespace

Metrics metricsOf(const engine::Evaluated& evaluated, const config::Evaluation& wanted) {
  const double accuracy = evaluated.totals.correct / evaluated.totals.count;
  const double loss = evaluated.totals.loss / evaluated.totals.count;
  Metrics metrics;
  if (wanted.accuracy) metrics.emplace_back("accuracy", accuracy);
  if (wanted.f1 && evaluated.classes.size() == 2) {
    const double binary = f1Of(evaluated.classes[1]);
    metrics.insert(metrics.end(), {{"binary-f1", binary}, {"f1", binary}});
  } else if (wanted.f1) {
    metrics.insert(metrics.end(), {{"micro-f1", accuracy}, {"macro-f1", macroF1(evaluated.classes)}, {"f1", accuracy}});
  }
  if (wanted.perplexity) metrics.emplace_back("perplexity", std::exp(loss));
  metrics.emplace_back("loss", loss);
  return metrics;
}

double valueOf(const Metrics& metrics, const std::string& name) {
  for (const auto& [candidate, value] : metrics) {
    if (candidate == name) return value;
  }
  throw std::runtime_error("metric_key: the evaluation does not give " + name + "; add it to evaluation.metrics");
}

std::string shortest(double number) {
  std::array<char, 32> text{};
  const bool plain = std::abs(number) >= 1e-4 && std::abs(number) < 1e15;  // as in Python
  return {text.data(), plain ? std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr
                             : std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string jsonObject(const Metrics& metrics) {
  std::vector<std::string> members;
  for (const auto& [name, value] : metrics) {
    members.push_back('"' + name + "\": " + (std::isfinite(value) ? shortest(value) : "null"));
  }
  return "{" + join(members, ", ") + "}";
}

}  // namespace trainyard::train
