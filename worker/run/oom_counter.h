#pragma once

#include <cstdint>
#include <string>

namespace trainyard::run {

// How many processes of this one's cgroup (v1 or v2) the kernel has killed for lack of memory; 0 if it does not say.
// `root` is where to look for /proc and /sys.
std::uint64_t countOomKills(const std::string& root = "");

}  // namespace trainyard::run
