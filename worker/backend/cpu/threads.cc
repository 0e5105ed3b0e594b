#include "worker/backend/cpu/threads.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <sstream>
#include <string_view>
#include <thread>

#include "common/text.h"

// Declared here because <omp.h> belongs to one compiler, and the linter is another.
extern "C" void omp_set_num_threads(int);

namespace trainyard::backend {
namespace {

namespace fs = std::filesystem;

std::string contentOrEmpty(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

// "No limit" is `max` in version 2 and -1 in version 1.
std::optional<double> quotaOf(const fs::path& group) {
  std::istringstream text(contentOrEmpty(group / "cpu.max") + contentOrEmpty(group / "cpu.cfs_quota_us") +
                          contentOrEmpty(group / "cpu.cfs_period_us"));
  double quota = 0;
  double period = 0;
  if (text >> quota >> period && quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

}  // namespace

std::optional<double> cpuQuota(const fs::path& mount, const std::string& membership) {
  std::optional<double> tightest;
  for (const std::string& line : split(membership, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const auto controllers = split(fields[1], ',');
    const bool version2 = fields[1].empty();
    if (!version2 && std::find(controllers.begin(), controllers.end(), "cpu") == controllers.end()) continue;
    // A container may see its own group at the mount, under the name that the host has for it; so try every ancestor.
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      const auto quota = quotaOf((version2 ? mount : mount / "cpu") / group);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (group.empty()) break;
    }
  }
  return tightest;
}

CpuSupply cpuSupply() {
  CpuSupply supply;
  const char* requested = std::getenv("OMP_NUM_THREADS");
  if (requested && std::atoi(requested) > 0) supply.requested = std::atoi(requested);

  cpu_set_t mask{};
  const bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  supply.allowed = known ? CPU_COUNT(&mask) : static_cast<int>(std::thread::hardware_concurrency());
  supply.quota = cpuQuota("/sys/fs/cgroup", contentOrEmpty("/proc/self/cgroup"));

  std::string where = contentOrEmpty("/proc/sys/kernel/random/boot_id");
  where.append(reinterpret_cast<const char*>(&mask), sizeof mask);
  supply.identity = std::to_string(std::hash<std::string>()(where));
  return supply;
}

int threadsPerRank(const CpuSupply& supply, int ranksOnTheseCpus, int ranksInThisContainer) {
  if (supply.requested) return std::clamp(*supply.requested, 1, std::max(1, supply.allowed));
  int threads = supply.allowed / ranksOnTheseCpus;
  if (supply.quota) threads = std::min(threads, static_cast<int>(*supply.quota / ranksInThisContainer));
  return std::max(1, threads);
}

void useThreads(int count) { omp_set_num_threads(count); }

}  // namespace trainyard::backend
