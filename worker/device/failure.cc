#include "worker/device/failure.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <new>

#include "common/json_fields.h"
#include "worker/comm/world.h"
#include "worker/config/config.h"
#include "worker/formats/atomic_file.h"

namespace trainyard::device {
namespace {

void writeErrorFile(const std::string& cause) {
  const std::string path = comm::processEnvironment("TORCHELASTIC_ERROR_FILE");
  if (path.empty()) return;
  nlohmann::json report;
  report["message"]["message"] = cause;
  report["message"]["extraInfo"] = {{"py_callstack", cause}, {"timestamp", std::to_string(std::time(nullptr))}};
  try {
    formats::writeAtomically(path, {dumpLossy(report)});
  } catch (const std::exception&) {
    // The cause is on stderr already, and must stay the last line there.
  }
}

}  // namespace

void fail(const std::exception& error) {
  static std::mutex firstOnly;
  firstOnly.lock();
  const bool outOfMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  std::string cause = outOfMemory ? "out of memory; use a smaller model or batch" : error.what();
  std::replace(cause.begin(), cause.end(), '\n', ' ');
  std::fputs(("error: " + cause + "\n").c_str(), stderr);
  writeErrorFile(cause);
  std::_Exit(dynamic_cast<const Diverged*>(&error) ? config::kExitDiverged : EXIT_FAILURE);
}

void reportUncaughtExceptions() {
  std::set_terminate([] {
    try {
      if (const auto uncaught = std::current_exception()) std::rethrow_exception(uncaught);
    } catch (const std::exception& error) {
      fail(error);
    }
    std::abort();
  });
}

}  // namespace trainyard::device
