#include <csignal>
#include <cstdint>
#include <iostream>
#include <stdexcept>

#include "tests/fuzz/targets.h"

namespace trainyard::fuzz {

void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "it does not hold that " << what << "\n";
  std::abort();
}

static Targets::mapped_type chosenTarget() {
  std::signal(SIGPIPE, SIG_IGN);
  Targets targets = operatorTargets();
  targets.merge(workerTargets());
  const char* name = std::getenv("FUZZ_TARGET");
  require(name != nullptr && targets.contains(name), "FUZZ_TARGET names a target");
  return targets.at(name);
}

}  // namespace trainyard::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto kTarget = trainyard::fuzz::chosenTarget();
  try {
    kTarget({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error&) {
    return 0;
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
