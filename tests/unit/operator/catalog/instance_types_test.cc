#include "operator/catalog/instance_types.h"

#include <gmock/gmock.h>

namespace trainyard::catalog {
namespace {

TEST(InstanceTypes, EveryRowIsConsistentAndFoundByBothNames) {
  ASSERT_GT(instanceTypes().size(), 200U);
  for (const auto& type : instanceTypes()) {
    SCOPED_TRACE(type.name);
    EXPECT_EQ(findInstanceType(type.name), &type);
    EXPECT_EQ(findInstanceType("ml." + type.name), &type);
    EXPECT_EQ(type.accelerator == Accelerator::None, type.devices * type.processesPerDevice == 0);
    EXPECT_TRUE(type.efaDevices > 0 || !type.efaRdma);
  }
}

TEST(InstanceTypes, AMisspeltNameGetsTheNearestInItsOwnStyle) {
  EXPECT_EQ(findInstanceType("ml.p4d.24xlarg"), nullptr);
  EXPECT_EQ(nearestInstanceTypes("ml.p4d.24xlarg").at(0), "ml.p4d.24xlarge");
  EXPECT_EQ(nearestInstanceTypes("trn1.32xl").at(0), "trn1.32xlarge");
}

}  // namespace
}  // namespace trainyard::catalog
