#include <unistd.h>

#include <filesystem>

#include "worker/run/modes.h"

namespace trainyard::run {

int install(const Words& words) {
  namespace fs = std::filesystem;
  if (words.size() != 1) throw UsageError("install takes one folder: trainyard-run install DIR");
  const fs::path target = fs::path(words.front()) / "trainyard-run";
  // Through a rename, since an earlier copy may be running.
  const fs::path draft = target.string() + "." + std::to_string(::getpid());
  try {
    fs::create_directories(words.front());
    fs::copy_file("/proc/self/exe", draft, fs::copy_options::overwrite_existing);
    fs::permissions(draft, static_cast<fs::perms>(0755));
    fs::rename(draft, target);
  } catch (const fs::filesystem_error& error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw std::runtime_error("cannot write " + target.string() + ": " + error.code().message());
  }
  return 0;
}

}  // namespace trainyard::run
