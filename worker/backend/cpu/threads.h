// How many threads a rank computes with. Too many is far worse than too few, since OpenMP's idle threads spin.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace trainyard::backend {

struct CpuSupply {
  std::optional<int> requested;  // OMP_NUM_THREADS
  int allowed = 1;               // the CPUs in the affinity mask
  std::optional<double> quota;   // the control group's limit, in CPUs
  std::string identity;          // equal among processes that run on the same CPUs, in whichever container
};

CpuSupply cpuSupply();

// The tightest limit on a control group or its ancestors. `membership` is the text of /proc/self/cgroup.
std::optional<double> cpuQuota(const std::filesystem::path& mount, const std::string& membership);

int threadsPerRank(const CpuSupply& supply, int ranksOnTheseCpus, int ranksInThisContainer);

// For the CPU backend's operations that the calling thread starts.
void useThreads(int count);

}  // namespace trainyard::backend
