#include "operator/api/names.h"

#include <cstdint>
#include <string_view>

namespace trainyard::api {

std::string hostName(const std::string& job, int nodeRank) { return job + "-" + std::to_string(nodeRank); }

std::string podName(const std::string& job, const std::string& uid, int nodeRank, const std::string& replaced) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a: unlike std::hash, the same in every build
  for (const unsigned char byte : uid + replaced) hash = (hash ^ byte) * 0x100000001b3;
  constexpr std::string_view kLetters = "bcdfghjklmnpqrstvwxz2456789";  // no vowels, so no words
  std::string name = hostName(job, nodeRank) + "-";
  for (int i = 0; i < 5; ++i, hash /= kLetters.size()) name += kLetters[hash % kLetters.size()];
  return name;
}

}  // namespace trainyard::api
