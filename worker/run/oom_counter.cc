#include "worker/run/oom_counter.h"

#include <fstream>
#include <vector>

namespace trainyard::run {
namespace {

// A container may have its own cgroup mounted at the top while /proc gives the host's path for it, so try both.
std::vector<std::string> counterFiles(const std::string& root) {
  const std::string top = root + "/sys/fs/cgroup";
  std::vector<std::string> files;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    constexpr std::string_view kV1 = ":memory:";
    constexpr std::string_view kV2 = "0::";
    if (const auto at = line.find(kV1); at != std::string::npos) {
      return {top + "/memory" + line.substr(at + kV1.size()) + "/memory.oom_control",
              top + "/memory/memory.oom_control"};
    }
    if (line.starts_with(kV2)) files = {top + line.substr(kV2.size()) + "/memory.events", top + "/memory.events"};
  }
  return files;
}

}  // namespace

std::uint64_t countOomKills(const std::string& root) {
  for (const auto& path : counterFiles(root)) {
    std::ifstream file(path);
    std::string key;
    for (std::uint64_t count = 0; file >> key >> count;) {
      if (key == "oom_kill") return count;
    }
  }
  return 0;
}

}  // namespace trainyard::run
