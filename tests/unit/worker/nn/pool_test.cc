#include "worker/nn/pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "worker/backend/cpu/cpu_backend.h"

namespace trainyard::nn {
namespace {

// Takes and returns buffers at random. Each is filled with a byte of its own, which an overlap would change.
std::vector<void*> churn(Pool& pool, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::pair<Buffer, std::uint8_t>> held(12);
  std::vector<void*> addresses;
  for (int i = 0; i < 300; ++i) {
    auto& [buffer, mark] = held[random() % held.size()];
    if (buffer) {
      const auto* bytes = buffer->as<std::uint8_t>();
      EXPECT_EQ(std::count(bytes, bytes + buffer->size(), mark), buffer->size());
    }
    buffer = pool.take(DType::U8, 1, 1 + static_cast<std::int64_t>(random() % (2U << random() % 19)));
    mark = static_cast<std::uint8_t>(i);
    std::fill_n(buffer->as<std::uint8_t>(), buffer->size(), mark);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer->data) % backend::kAlignment, 0U);
    addresses.push_back(buffer->data);
  }
  return addresses;
}

TEST(Pool, BuffersNeverOverlapAndTheSameWorkSettlesOnTheSameMemory) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    const auto backend = backend::openCpuBackend();
    Pool pool(*backend);
    churn(pool, seed);
    churn(pool, seed);
    const auto settled = churn(pool, seed);
    EXPECT_EQ(churn(pool, seed), settled);
  }
}

TEST(Pool, NeighboursThatReturnServeALargerBuffer) {
  const auto backend = backend::openCpuBackend();
  Pool pool(*backend);
  void* whole = pool.take(DType::F32, 3000, 1024)->data;
  std::vector<Buffer> thirds{pool.take(DType::F32, 1000, 1024), pool.take(DType::F32, 1000, 1024),
                             pool.take(DType::F32, 1000, 1024)};
  for (const int i : {0, 2, 1}) thirds[i].reset();
  EXPECT_EQ(pool.take(DType::F32, 3000, 1024)->data, whole);
}

}  // namespace
}  // namespace trainyard::nn
