#include "worker/run/spawn.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "common/ports.h"
#include "common/text.h"

namespace trainyard::run {

namespace fs = std::filesystem;

namespace {

constexpr int kNotFound = 127;
constexpr int kCannotRun = 126;

SpawnError explain(const std::string& name, const fs::path& file, int error) {
  std::error_code ignored;
  std::string why = std::strerror(error);
  if (error == ENOENT) {
    why = fs::exists(file, ignored) ? "its interpreter does not exist; check its #! line and its line endings"
                                    : "there is no file " + fs::absolute(file, ignored).lexically_normal().string();
  } else if (error == EACCES) {
    why = "permission denied; make it an executable file, or name its interpreter before it";
  } else if (error == ENOEXEC) {
    why = "it is neither a program for this machine nor a script with a #! line";
  }
  return {"cannot start " + name + ": " + why, error == ENOENT ? kNotFound : kCannotRun};
}

std::vector<char*> pointers(Words& words) {
  std::vector<char*> list;
  for (auto& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

void restoreSignals() {
  for (const int signal : {SIGPIPE, SIGINT, SIGQUIT, SIGTERM}) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

std::string valueOr(const Environment& environment, const char* name, const char* fallback) {
  const auto found = environment.find(name);
  return found == environment.end() ? fallback : found->second;
}

std::optional<fs::path> findProgram(const std::string& name, const Environment& environment,
                                    const fs::path& directory) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos) return name;
  Words folders = split(valueOr(environment, "PATH", kDefaultPath), ':');
  folders.push_back(fs::read_symlink("/proc/self/exe", ignored).parent_path());
  std::optional<fs::path> found;
  for (const fs::path folder : folders) {
    if (!fs::is_regular_file(directory / folder / name, ignored)) continue;
    if (::access((directory / folder / name).c_str(), X_OK) == 0) return folder / name;
    if (!found) found = folder / name;
  }
  return found;
}

Pipe makePipe(const std::string& name) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw explain(name, {}, errno);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Spawned spawn(const ProcessPlan& plan, const std::string& directory, int input) {
  const std::string& name = plan.command.front();
  const auto program = findProgram(name, plan.environment, directory);
  if (!program) {
    std::error_code ignored;
    const bool here = fs::is_regular_file(fs::path(directory) / name, ignored);
    throw SpawnError("cannot start " + name + ": it is not on PATH; " +
                         (here ? "write ./" + name : "install it, or give its full path"),
                     kNotFound);
  }
  Words arguments = plan.command;
  Words variables;
  for (const auto& [variable, value] : plan.environment) variables.emplace_back(variable).append("=").append(value);
  const auto argv = pointers(arguments);
  const auto envp = pointers(variables);
  Pipe out = makePipe(name);
  Pipe err = makePipe(name);
  Pipe verdict = makePipe(name);  // closed by a successful exec

  // Not posix_spawn, which cannot tie the child's life to this process's.
  const int pid = ::fork();
  if (pid < 0) throw explain(name, {}, errno);
  if (pid == 0) {
    ::setsid();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    restoreSignals();
    ::dup2(input, STDIN_FILENO);
    ::dup2(out.writer.get(), STDOUT_FILENO);
    ::dup2(err.writer.get(), STDERR_FILENO);
    if (directory.empty() || ::chdir(directory.c_str()) == 0) ::execve(program->c_str(), argv.data(), envp.data());
    const int error = errno;
    [[maybe_unused]] const auto written = ::write(verdict.writer.get(), &error, sizeof error);
    ::_exit(kCannotRun);
  }
  verdict.writer = Descriptor();
  int error = 0;
  if (::read(verdict.reader.get(), &error, sizeof error) > 0) throw explain(name, directory / *program, error);
  ::fcntl(out.reader.get(), F_SETFL, O_NONBLOCK);
  ::fcntl(err.reader.get(), F_SETFL, O_NONBLOCK);
  return {pid, std::move(out.reader), std::move(err.reader)};
}

HostLease::HostLease(const LauncherOptions& options, const Environment& environment) {
  if (!options.masterPort) host_.freePort = freePort();
  if (!options.noPython && !findProgram(host_.python, environment, {})) host_.python = "python3";
  // The root file system may be read-only.
  for (std::string folder : {valueOr(environment, "TMPDIR", "/tmp"), std::string("/dev/shm")}) {
    if (::mkdtemp(folder.append("/trainyard-run-XXXXXX").data()) == nullptr) continue;
    host_.errorDirectory = folder;
    std::error_code ignored;
    for (int rank = 0; rank < options.processes; ++rank) {
      fs::create_directory(fs::path(folder) / std::to_string(rank), ignored);
    }
    break;
  }
}

HostLease::~HostLease() {
  std::error_code ignored;
  if (!host_.errorDirectory.empty()) fs::remove_all(host_.errorDirectory, ignored);
}

}  // namespace trainyard::run
