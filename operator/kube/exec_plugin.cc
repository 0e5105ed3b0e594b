#include "operator/kube/exec_plugin.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "common/json_fields.h"

namespace trainyard::kube {
namespace {

constexpr int kTimeoutMilliseconds = 60'000;
constexpr std::size_t kMaxOutputBytes = 1 << 20;

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// Returns an errno.
int spawn(const ExecPlugin& plugin, int output, pid_t& pid) {
  std::vector<std::string> command = plugin.command;
  std::vector<std::string> env;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string entry = *variable;
    if (!plugin.env.contains(entry.substr(0, entry.find('=')))) env.push_back(entry);
  }
  for (const auto& [name, value] : plugin.env) env.push_back(std::string(name).append("=").append(value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const int error =
      posix_spawnp(&pid, command[0].c_str(), &actions, nullptr, pointersTo(command).data(), pointersTo(env).data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// False if it went silent or said too much.
bool readToEnd(int descriptor, std::string& text) {
  std::array<char, 4096> block{};
  pollfd readable{.fd = descriptor, .events = POLLIN};
  while (text.size() < kMaxOutputBytes && poll(&readable, 1, kTimeoutMilliseconds) > 0) {
    const ssize_t size = read(descriptor, block.data(), block.size());
    if (size <= 0) return true;
    text.append(block.data(), size);
  }
  return false;
}

std::string outputOf(const ExecPlugin& plugin, const std::string& who) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), who);
  pid_t pid = 0;
  const int error = spawn(plugin, ends[1], pid);
  close(ends[1]);
  std::string output;
  const bool ended = readToEnd(ends[0], output);
  close(ends[0]);
  if (error != 0) {
    throw std::runtime_error(who + " cannot start: " + std::generic_category().message(error) + ". " +
                             plugin.installHint);
  }
  if (!ended) kill(pid, SIGKILL);
  int status = 0;
  waitpid(pid, &status, 0);
  if (!ended) throw std::runtime_error(who + " did not finish within a minute and 1 MiB of output");
  if (status != 0) throw std::runtime_error(who + " failed; its own messages are above");
  return output;
}

}  // namespace

Credentials runExecPlugin(const ExecPlugin& plugin) {
  const std::string who = "the credential plugin " + plugin.command.at(0);
  // A parse error would quote the output, which may hold a secret.
  const auto answer = nlohmann::json::parse(outputOf(plugin, who), nullptr, false);
  Credentials credentials{.token = textAt(answer, "status", "token"),
                          .certificate = textAt(answer, "status", "clientCertificateData"),
                          .key = textAt(answer, "status", "clientKeyData")};
  if (credentials.token.empty() && credentials.certificate.empty()) {
    throw std::runtime_error(who + " printed no ExecCredential with a token or a certificate");
  }
  if (const auto expiry = parseTime(textAt(answer, "status", "expirationTimestamp"))) {
    credentials.expiry = *expiry - std::chrono::seconds(10);
  }
  return credentials;
}

}  // namespace trainyard::kube
