// conformance_driver cpu|cuda: the conformance suite's way to a backend, opened as the worker opens it.
#include <string_view>

#include "tests/oracle/driver/operations.h"
#include "worker/device/device.h"
#include "worker/device/failure.h"

int main(int argc, char** argv) {
  using namespace trainyard::device;
  reportUncaughtExceptions();
  const Device device(argc > 1 && std::string_view(argv[1]) == "cuda" ? Kind::Cuda : Kind::Cpu, 0);
  trainyard::conformance::serveCases(device.backend());
}
