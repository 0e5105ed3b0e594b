#include "worker/backend/arithmetic.h"

#include <gtest/gtest.h>

#include <cmath>

namespace trainyard::backend {
namespace {

// A 16-bit type by its definition.
template <typename T, int FractionBits>
struct Format {
  using Type = T;
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint16_t kInfinity = (2 * kBias + 1) << FractionBits;

  // For kInfinity, the value that would come next if the range went on.
  static double magnitude(int bits) {
    const int exponent = bits >> FractionBits;
    const int fraction = bits & ((1 << FractionBits) - 1);
    if (exponent == 0) return std::ldexp(fraction, 1 - kBias - FractionBits);
    return std::ldexp(fraction + (1 << FractionBits), exponent - kBias - FractionBits);
  }
};

constexpr int kSign = 0x8000;

template <typename>
class Conversion : public testing::Test {};
using Formats = testing::Types<Format<Half, 10>, Format<BFloat, 7>>;
TYPED_TEST_SUITE(Conversion, Formats);

TYPED_TEST(Conversion, WidensEveryValueExactly) {
  for (int bits = 0; bits <= 0xFFFF; ++bits) {
    const float wide = widen(typename TypeParam::Type{static_cast<std::uint16_t>(bits)});
    const int rest = bits & ~kSign;
    ASSERT_EQ(std::signbit(wide), bits >= kSign) << bits;
    if (rest > TypeParam::kInfinity) {
      ASSERT_TRUE(std::isnan(wide)) << bits;
    } else {
      ASSERT_EQ(std::abs(wide), rest == TypeParam::kInfinity ? INFINITY : TypeParam::magnitude(rest)) << bits;
    }
  }
}

TYPED_TEST(Conversion, RoundsToTheNearerOfEveryTwoNeighboursAndToTheEvenOneBetweenThem) {
  for (int below = 0; below < TypeParam::kInfinity; ++below) {
    const auto middle = static_cast<float>((TypeParam::magnitude(below) + TypeParam::magnitude(below + 1)) / 2);
    const std::pair<float, int> cases[] = {{static_cast<float>(TypeParam::magnitude(below)), below},
                                           {std::nextafter(middle, 0.0F), below},
                                           {middle, below + below % 2},
                                           {std::nextafter(middle, INFINITY), below + 1}};
    for (const auto& [value, bits] : cases) {
      ASSERT_EQ(narrow<typename TypeParam::Type>(value).bits, bits) << value;
      ASSERT_EQ(narrow<typename TypeParam::Type>(-value).bits, bits | kSign) << -value;
    }
  }
}

TYPED_TEST(Conversion, OverflowsToInfinityAndKeepsANanWhateverItsPayload) {
  using T = typename TypeParam::Type;
  EXPECT_EQ(narrow<T>(FLT_MAX).bits, TypeParam::kInfinity);
  EXPECT_EQ(narrow<T>(-INFINITY).bits, TypeParam::kInfinity | kSign);
  for (const std::uint32_t nan : {0x7F800001U, 0x7FC00000U, 0x7FFFFFFFU, 0xFF800001U, 0xFFFFFFFFU}) {
    EXPECT_TRUE(std::isnan(widen(narrow<T>(bitCast<float>(nan))))) << nan;
  }
}

TEST(Exponential, IsAsExactAsAFloatOverItsWholeRange) {
  for (int step = -87'200; step <= 88'720; ++step) {
    const float x = static_cast<float>(step) / 1000;
    ASSERT_NEAR(exponential(x) / std::exp(double{x}), 1, 1.2e-7) << x;
  }
}

TEST(Exponential, IsZeroOrInfiniteBeyondThatAndKeepsANan) {
  for (const float x : {88.73F, 200.0F, 1e30F, INFINITY}) {
    EXPECT_EQ(exponential(x), INFINITY) << x;
    EXPECT_EQ(exponential(-x), 0) << x;
  }
  EXPECT_TRUE(std::isnan(exponential(NAN)));
}

TEST(NormalDistribution, AgreesWithTheErrorFunction) {
  for (int step = -15'000; step <= 15'000; ++step) {
    const float x = static_cast<float>(step) / 1000;
    ASSERT_NEAR(normalDistribution(x), std::erfc(-x / std::sqrt(2.0)) / 2, 2.5e-7) << x;
  }
}

}  // namespace
}  // namespace trainyard::backend
