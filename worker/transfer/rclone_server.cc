#include "worker/transfer/rclone_server.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>

#include "common/descriptor.h"
#include "common/files.h"
#include "common/text.h"
#include "worker/transfer/errors.h"

namespace trainyard::transfer {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

constexpr auto kLongestStart = 2min;

constexpr std::array kArguments{"rcd", "--rc-addr=unix://socket", "--rc-no-auth", "--config=/dev/null", "--cache-dir=.",
                                // A call lasts as long as its transfer.
                                "--rc-server-read-timeout=9999h", "--rc-server-write-timeout=9999h",
                                // Its errors may hold credentials. They come back in the replies.
                                "--log-level=CRITICAL",
                                // Tries are repeated by the caller, which says why.
                                "--contimeout=15s", "--timeout=1m", "--low-level-retries=2",
                                // The caller knows what is to be copied, and when a file is complete.
                                "--no-check-dest", "--ignore-times", "--inplace", "--use-server-modtime",
                                // Under SSE-KMS an ETag looks like an MD5 and is none. Sizes are still compared.
                                "--ignore-checksum",
                                // It shares the trainer's memory.
                                "--buffer-size=1M", "--transfers=32"};

fs::path ownFolder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

fs::path findRclone(const Credentials& credentials) {
  Words folders = split(credentials.value({"PATH"}), ':');
  folders.insert(folders.begin(), ownFolder());
  for (const fs::path folder : folders) {
    if (folder.is_absolute() && ::access((folder / "rclone").c_str(), X_OK) == 0) return folder / "rclone";
  }
  throw Fatal("there is no rclone in " + ownFolder().string() + " or on PATH; use an operator image that has it");
}

// Go trusts the system's folders of certificates besides this file.
void addAuthorities(Variables& variables, const std::string& further, const fs::path& folder) {
  const fs::path known = ownFolder() / "ca-certificates.crt";
  if (fs::exists(known)) variables["SSL_CERT_FILE"] = known;
  if (further.empty()) return;
  variables["SSL_CERT_FILE"] = folder / "authorities.crt";
  replaceFile(variables["SSL_CERT_FILE"], further + (fs::exists(known) ? readFile(known) : ""));
}

std::vector<char*> pointers(Words& words) {
  std::vector<char*> list;
  for (auto& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

}  // namespace

RcloneServer::RcloneServer(const fs::path& workFolder, Credentials credentials)
    : credentials_(std::move(credentials)), folder_(workFolder) {
  const fs::path program = findRclone(credentials_);
  makeFolders(folder_.path());
  fs::permissions(folder_.path(), fs::perms::owner_all);
  openFolder_.emplace(folder_.path(), O_RDONLY | O_DIRECTORY);
  Variables variables = credentials_.variables;
  variables["TMPDIR"] = folder_.path();
  addAuthorities(variables, credentials_.authorities, folder_.path());
  start(program, variables);

  for (const auto deadline = std::chrono::steady_clock::now() + kLongestStart;; std::this_thread::sleep_for(3ms)) {
    if (const int socket = connect(); socket >= 0) {
      ::close(socket);
      return;
    }
    if (running_ && std::chrono::steady_clock::now() < deadline) continue;
    stop();
    throw std::runtime_error(program.string() + " did not start. " + readFile(folder_.path() / "log"));
  }
}

RcloneServer::~RcloneServer() { stop(); }

// The kernel ties a child's life to the thread that made it, so this has a thread of its own.
void RcloneServer::start(const fs::path& program, const Variables& variables) {
  Words arguments{program};
  arguments.insert(arguments.end(), kArguments.begin(), kArguments.end());
  Words environment;
  for (const auto& [name, value] : variables) environment.emplace_back(name).append("=").append(value);
  const auto argv = pointers(arguments);
  const auto envp = pointers(environment);
  const File input("/dev/null", O_RDONLY);
  const File log(folder_.path() / "log", O_WRONLY | O_CREAT, 0600);
  const int folder = openFolder_->descriptor();

  std::promise<int> started;
  std::future<int> pid = started.get_future();
  parent_ = std::thread([&, started = std::move(started)]() mutable {
    const int self = ::getpid();
    const int child = ::fork();
    if (child == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      ::dup2(input.descriptor(), STDIN_FILENO);
      ::dup2(log.descriptor(), STDOUT_FILENO);
      ::dup2(log.descriptor(), STDERR_FILENO);
      if (::getppid() == self && ::fchdir(folder) == 0) ::execve(argv[0], argv.data(), envp.data());
      ::_exit(1);
    }
    started.set_value(child);
    siginfo_t end{};
    if (child > 0) ::waitid(P_PID, child, &end, WEXITED | WNOWAIT);  // its number stays taken until stop()
    running_ = false;
  });
  pid_ = pid.get();
}

void RcloneServer::stop() {
  if (pid_ > 0) ::kill(pid_, SIGKILL);
  parent_.join();
  if (pid_ > 0) ::waitpid(pid_, nullptr, 0);
}

int RcloneServer::connect() const {
  // By way of the descriptor, since a socket's path has to be short.
  const std::string path = "/proc/self/fd/" + std::to_string(openFolder_->descriptor()) + "/socket";
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0 || ::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return socket;
  ::close(socket);
  return -1;
}

HttpReply RcloneServer::post(const std::string& method, const std::string& body) const {
  const Descriptor socket(connect());
  auto reply = exchange(socket.get(), {"POST", "/" + method, "application/json", body});
  if (!reply) throw std::runtime_error("rclone has ended; it may have run out of memory");
  return std::move(*reply);
}

}  // namespace trainyard::transfer
