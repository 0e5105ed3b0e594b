#include "worker/nn/model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "worker/backend/cpu/cpu_backend.h"

namespace trainyard::nn {
namespace {

using backend::DType;

std::vector<float> valuesOf(const Tensor& tensor) { return {tensor.as<float>(), tensor.as<float>() + tensor.size()}; }

TEST(Layout, StartsEachParameterAlignedAndWithinItsBound) {
  Layout layout;
  layout.add("weight", {30, 7}, 0.5);
  const Parameter bias = layout.add("bias", {30}, 0.125);
  EXPECT_EQ(bias.offset * sizeof(float) % backend::kAlignment, 0);

  const std::vector<float> values = layout.initialValues(1);
  for (const Parameter& parameter : layout.parameters()) {
    const auto first = values.begin() + parameter.offset;
    const auto [lowest, highest] = std::minmax_element(first, first + parameter.size());
    EXPECT_NEAR(*lowest / parameter.initialBound, -0.875, 0.125);
    EXPECT_NEAR(*highest / parameter.initialBound, 0.875, 0.125);
  }
  EXPECT_EQ(values[bias.offset - 1], 0);
  EXPECT_EQ(values, layout.initialValues(1));
  EXPECT_NE(values, layout.initialValues(2));
}

TEST(Model, HandsOverEveryGradientOnceAndOnlyWhenItIsFinal) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    config::Model description;
    description.layers.resize(2 + random() % 5);
    for (std::int64_t& width : description.layers) width = 1 + random() % 40;
    const auto cpu = backend::openCpuBackend();
    Model model(*cpu, description, 8);
    cpu->upload(model.layout().initialValues(trial).data(), model.weights());
    const Tensor inputs = cpu->allocate(DType::F32, 1 + random() % 8, description.layers.front());
    const Tensor dy = cpu->allocate(DType::F32, inputs.rows, description.layers.back());
    for (const Tensor& ones : {inputs, dy}) std::fill_n(ones.as<float>(), ones.size(), 1.0F);

    const std::int64_t bucketSize = 1 + random() % 1000;
    std::vector<float> handedOver;
    model.forward(inputs);
    model.backward(dy, bucketSize, [&](const Tensor& bucket) {
      EXPECT_TRUE(bucket.size() >= bucketSize || bucket.data == model.gradients().data);
      handedOver.insert(handedOver.begin(), bucket.as<float>(), bucket.as<float>() + bucket.size());
    });
    EXPECT_EQ(handedOver, valuesOf(model.gradients()));
    EXPECT_EQ(model.layout().parameters().back().in(model.gradients()).as<float>()[0], inputs.rows);
  }
}

TEST(Model, RefusesABatchBeyondItsBuffers) {
  const auto cpu = backend::openCpuBackend();
  Model model(*cpu, {.layers = {3, 2}}, 4);
  EXPECT_THROW(model.forward(cpu->allocate(DType::F32, 5, 3)), std::out_of_range);
}

}  // namespace
}  // namespace trainyard::nn
