// The long loops run along whole rows, with a copy of its channel's values for each column. So they are vectorised
// whether a channel has many columns or one.
#include <numeric>

#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

// In double precision, because a variance is then safely the difference of two such sums.
struct Sums {
  double values;
  double products;
};

// out = (x - mean) × slope + shift, and in the backward pass + dy × gain
struct Line {
  float mean;
  float slope;
  float shift;
  float gain = 0;
};

// What is kept for each column of x.
class Columns {
 public:
  Columns(const BatchNorm& norm, Scratch& scratch) : x_(norm.x), pixels_(x_.cols / norm.weight.size()) {
    const std::int64_t stride = wholeVectors(x_.cols);
    values_ = scratch.take<double>(4 * stride);
    products_ = values_ + stride;
    means_ = reinterpret_cast<float*>(products_ + stride);
    slopes_ = means_ + stride;
    shifts_ = slopes_ + stride;
    gains_ = shifts_ + stride;
  }

  std::int64_t valuesPerChannel() const { return x_.rows * pixels_; }

  // Of `tensor`, and of its products with x.
  void sum(const Tensor& tensor, Part channels) const {
    const std::int64_t first = channels.begin * pixels_;
    const std::int64_t count = channels.size() * pixels_;
    double* values = values_ + first;
    double* products = products_ + first;
    std::fill_n(values, count, 0.0);
    std::fill_n(products, count, 0.0);
    for (std::int64_t row = 0; row < x_.rows; ++row) {
      forEach(count, [=, x = rowOf(x_, row) + first, value = floats(tensor, row * x_.cols + first)](std::int64_t i) {
        values[i] += value[i];
        products[i] += static_cast<double>(value[i]) * x[i];
      });
    }
  }

  Sums sumsOf(std::int64_t channel) const {
    const auto fold = [&](const double* sums) {
      return std::accumulate(sums + channel * pixels_, sums + (channel + 1) * pixels_, 0.0);
    };
    return {fold(values_), fold(products_)};
  }

  void setLine(std::int64_t channel, const Line& line) const {
    std::fill_n(means_ + channel * pixels_, pixels_, line.mean);
    std::fill_n(slopes_ + channel * pixels_, pixels_, line.slope);
    std::fill_n(shifts_ + channel * pixels_, pixels_, line.shift);
    std::fill_n(gains_ + channel * pixels_, pixels_, line.gain);
  }

  // `dy` and `addend` are optional.
  void applyLines(Part channels, const Tensor& dy, const Tensor& addend, const Tensor& result) const {
    const std::int64_t first = channels.begin * pixels_;
    const std::int64_t count = channels.size() * pixels_;
    const float* mean = means_ + first;
    const float* slope = slopes_ + first;
    const float* shift = shifts_ + first;
    const float* gain = gains_ + first;
    for (std::int64_t start = first; start < x_.size(); start += x_.cols) {
      float* out = floats(result, start);
      forEach(count, [=, x = floats(x_, start)](std::int64_t i) { out[i] = (x[i] - mean[i]) * slope[i] + shift[i]; });
      if (dy) forEach(count, [=, outer = floats(dy, start)](std::int64_t i) { out[i] += outer[i] * gain[i]; });
      if (addend) addTo(out, floats(addend, start), count);
    }
  }

 private:
  Tensor x_;
  std::int64_t pixels_;
  double* values_;
  double* products_;
  float* means_;
  float* slopes_;
  float* shifts_;
  float* gains_;
};

VECTORISED void normalizeChannels(const BatchNorm& norm, const Columns& columns, Part channels) {
  if (norm.training) columns.sum(norm.x, channels);
  const auto count = static_cast<double>(columns.valuesPerChannel());
  for (std::int64_t channel = channels.begin; channel < channels.end; ++channel) {
    float& runningMean = floats(norm.runningMean)[channel];
    float& runningVariance = floats(norm.runningVariance)[channel];
    double mean = runningMean;
    double variance = runningVariance;
    if (norm.training) {
      const Sums sums = columns.sumsOf(channel);
      mean = sums.values / count;
      variance = std::max(sums.products / count - mean * mean, 0.0);
    }
    const auto scale = static_cast<float>(1 / std::sqrt(variance + norm.eps));
    columns.setLine(channel,
                    {static_cast<float>(mean), scale * floats(norm.weight)[channel], floats(norm.bias)[channel]});
    if (!norm.training) continue;
    floats(norm.statistics)[2 * channel] = static_cast<float>(mean);
    floats(norm.statistics)[2 * channel + 1] = scale;
    if (norm.momentum == 0) continue;
    runningMean += norm.momentum * (mean - runningMean);
    runningVariance += norm.momentum * (variance * count / std::max(count - 1, 1.0) - runningVariance);
  }
  columns.applyLines(channels, {}, {}, norm.y);
}

VECTORISED void normalizeChannelsBackward(const BatchNorm& norm, const NormGradients& gradients, const Columns& columns,
                                          Part channels) {
  columns.sum(gradients.y, channels);
  const auto count = static_cast<float>(columns.valuesPerChannel());
  for (std::int64_t channel = channels.begin; channel < channels.end; ++channel) {
    const float mean = floats(norm.statistics)[2 * channel];
    const float scale = floats(norm.statistics)[2 * channel + 1];
    const float gain = scale * floats(norm.weight)[channel];
    const Sums sums = columns.sumsOf(channel);
    const auto dWeight = static_cast<float>((sums.products - mean * sums.values) * scale);
    const auto dBias = static_cast<float>(sums.values);
    floats(gradients.weight)[channel] += dWeight;
    floats(gradients.bias)[channel] += dBias;
    columns.setLine(channel, {mean, -gain * scale * dWeight / count, -gain * dBias / count, gain});
  }
  columns.applyLines(channels, gradients.y, gradients.addend, gradients.x);
}

}  // namespace

void batchNorm(const BatchNorm& norm, Scratch& scratch) {
  const Columns columns(norm, scratch);
  Split(norm.weight.size(), columns.valuesPerChannel()).run([&](Part channels) {
    normalizeChannels(norm, columns, channels);
  });
}

void batchNormBackward(const BatchNorm& norm, const NormGradients& gradients, Scratch& scratch) {
  const Columns columns(norm, scratch);
  Split(norm.weight.size(), columns.valuesPerChannel()).run([&](Part channels) {
    normalizeChannelsBackward(norm, gradients, columns, channels);
  });
}

}  // namespace trainyard::backend::cpu
