// The backend's arithmetic is held to PyTorch's in tests/oracle/test_conformance_*.py.
#include "worker/backend/cpu/threads.h"

#include <gtest/gtest.h>

#include "tests/unit/worker/scratch_folder.h"

namespace trainyard::backend {
namespace {

TEST(Threads, RanksShareTheCpusAndTheQuota) {
  EXPECT_EQ(threadsPerRank({.allowed = 16}, 1, 1), 16);
  EXPECT_EQ(threadsPerRank({.allowed = 16}, 4, 1), 4);
  EXPECT_EQ(threadsPerRank({.allowed = 2}, 8, 8), 1);
  EXPECT_EQ(threadsPerRank({.allowed = 64, .quota = 6.5}, 4, 2), 3);
  EXPECT_EQ(threadsPerRank({.allowed = 64, .quota = 0.25}, 1, 1), 1);
}

TEST(Threads, TheUsersNumberWinsUpToTheCpusThereAre) {
  EXPECT_EQ(threadsPerRank({.requested = 3, .allowed = 16, .quota = 1}, 8, 8), 3);
  EXPECT_EQ(threadsPerRank({.requested = 64, .allowed = 2}, 1, 1), 2);
}

TEST(Quota, IsTheTightestAmongTheAncestorsInVersion2) {
  const ScratchFolder mount;
  mount.write("pods/cpu.max", "250000 100000\n");
  mount.write("pods/a/cpu.max", "max 100000\n");
  mount.write("pods/a/b/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpuQuota(mount.path(), "0::/pods/a/b\n"), 2.5);
  EXPECT_EQ(cpuQuota(mount.path(), "0::/\n"), std::nullopt);
}

TEST(Quota, IsFoundAtTheMountInAContainerOfVersion1) {
  const ScratchFolder mount;
  const std::string membership = "5:cpuset:/pods/a\n4:cpu,cpuacct:/pods/a\n";
  mount.write("cpu/cpu.cfs_period_us", "100000\n");
  mount.write("cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cpuQuota(mount.path(), membership), 2);
  mount.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpuQuota(mount.path(), membership), std::nullopt);
}

}  // namespace
}  // namespace trainyard::backend
