// What the CUDA backend does besides its operations, which the conformance suite covers.
#include "worker/backend/cuda/cuda_backend.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/emulator/stream.h"

namespace trainyard::backend::cuda {
namespace {

class CudaBackendTest : public testing::Test {
 protected:
  Tensor filled(std::int64_t rows, float value) {
    const Tensor tensor = backend.allocate(DType::F32, rows, 1);
    backend.upload(std::vector(rows, value).data(), tensor);
    return tensor;
  }

  float valueOf(const Tensor& tensor) {
    float value = 0;
    backend.download(tensor, &value);
    return value;
  }

  void addOne(const Tensor& to) { backend.dropAndAdd(one, {}, to, to); }

  CudaBackend backend{0};
  const Tensor one = filled(1, 1);
  const Tensor count = filled(1, 0);
};

TEST_F(CudaBackendTest, WorkIsCalledTwiceAndThenReplayed) {
  int calls = 0;
  for (int i = 0; i < 5; ++i) backend.replayable({1}, [&] { ++calls, addOne(count); });
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(valueOf(count), 5);
}

TEST_F(CudaBackendTest, OnlyTheGraphUnusedForLongestIsForgotten) {
  int oftenCalls = 0;
  int seldomCalls = 0;
  const auto seldom = [&] { backend.replayable({-1}, [&] { ++seldomCalls; }); };
  seldom(), seldom();
  for (std::size_t i = 0; i < Graphs::kMostKeys; ++i) {
    backend.replayable({-2}, [&] { ++oftenCalls; });
    backend.replayable({static_cast<std::int64_t>(i)}, [] {});
  }
  seldom();
  EXPECT_EQ(oftenCalls, 2);
  EXPECT_EQ(seldomCalls, 3);
}

TEST_F(CudaBackendTest, WhatIsAllocatedDuringACaptureIsClearedOnlyOnce) {
  Tensor fresh;
  for (int i = 0; i < 4; ++i) backend.replayable({1}, [&] { addOne(fresh = backend.allocate(DType::F32, 1, 1)); });
  EXPECT_EQ(valueOf(fresh), 3);
}

TEST_F(CudaBackendTest, AGraphKeepsItsScratchWhenMoreIsNeeded) {
  const Tensor few = filled(300, 1);
  const auto sumFew = [&] { backend.replayable({1}, [&] { backend.sumRows(few, count); }); };
  sumFew(), sumFew();
  const Tensor many = filled(20000, 1);
  const std::size_t before = *backend.deviceBytes();
  backend.sumRows(many, count);
  EXPECT_GT(backend.deviceBytes(), before);
  sumFew();
  EXPECT_EQ(valueOf(count), 20900);
}

TEST_F(CudaBackendTest, AFailedCaptureLeavesTheBackendUsable) {
  backend.replayable({1}, [] {});
  const float value = 7;
  EXPECT_THROW(backend.replayable({1}, [&] { addOne(count), backend.upload(&value, count); }), std::logic_error);
  addOne(count);
  EXPECT_EQ(valueOf(count), 1);
}

TEST_F(CudaBackendTest, TheHostRunsStepsAheadAndNoUploadIsLost) {
  bool waited = false;
  emulator::enqueue(backend.stream(), [&] { waited = true; });
  const Tensor term = filled(1, 0);
  for (int step = 1; step <= 40; ++step) {
    backend.replayable({1}, [&] { backend.dropAndAdd(term, {}, count, count); });
    const auto value = static_cast<float>(step);
    for (int i = 0; i < 10; ++i) backend.upload(&value, term);
    EXPECT_TRUE(step > 5 || !waited);
  }
  EXPECT_EQ(valueOf(count), 39 * 40 / 2);
}

}  // namespace
}  // namespace trainyard::backend::cuda
