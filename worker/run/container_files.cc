#include "worker/run/container_files.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/files.h"
#include "common/text.h"
#include "worker/run/executable.h"
#include "worker/run/spawn.h"
#include "worker/sagemaker/contract.h"

namespace trainyard::run {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHostsHeading = "# The pods of the current attempt, by trainyard-run";

// In place, since the file may be a mount.
void write(const fs::path& path, const std::string& text) {
  if (std::ofstream(path) << text << std::flush) return;
  const std::string why = std::strerror(errno);
  throw std::runtime_error("cannot write " + path.string() + ": " + why);
}

}  // namespace

sagemaker::Machine describeMachine(const Environment& environment, const std::string& codeFolder) {
  constexpr std::size_t kRouteBytes = 4096;
  return {.cpus = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)),
          .networkInterface = defaultInterface(headOf("/proc/net/route", kRouteBytes)),
          .codeFolder = codeFolder,
          .region = valueOr(environment, "AWS_DEFAULT_REGION", ""),
          .frameworkModule = valueOr(environment, "SAGEMAKER_TRAINING_MODULE", ""),
          .hasSmddprun = findProgram("smddprun", environment, {}).has_value(),
          .hasSmddpmprun = findProgram("smddpmprun", environment, {}).has_value()};
}

void writeLayout(const protocol::Setup& setup, const sagemaker::Container& container) {
  const fs::path root = setup.root;
  for (const char* folder : {"input/config", "input/data", "model", "output/data", "output/intermediate"}) {
    std::error_code readOnly;
    fs::create_directories(root / folder, readOnly);
  }
  for (const sagemaker::NamedText& file : container.files) write(root / "input/config" / file.name, file.text);
}

void writeHostNames(const std::string& hostsFile, const Words& peers, const std::string& masterName) {
  write(hostsFile, withHostNames(readFile(hostsFile), peers, masterName));
}

std::string withHostNames(const std::string& hosts, const Words& peers, const std::string& masterName) {
  std::string text = hosts.substr(0, hosts.find(kHostsHeading));
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  text.append(kHostsHeading).append("\n");
  const std::size_t rank = masterName.find("-0.");
  for (int node = 0; node < std::ssize(peers); ++node) {
    if (peers[node].empty()) continue;
    text.append(peers[node]).append("\t").append(sagemaker::hostName(node));
    if (rank != std::string::npos)
      text.append(" ").append(std::string(masterName).replace(rank + 1, 1, std::to_string(node)));
    text += '\n';
  }
  return text;
}

std::string defaultInterface(const std::string& routes) {
  constexpr std::size_t kDestination = 1;
  constexpr std::size_t kMask = 7;
  for (const std::string& route : split(routes, '\n')) {
    const Words fields = split(route, '\t');
    if (fields.size() > kMask && fields[kDestination] == "00000000" && fields[kMask] == "00000000") return fields[0];
  }
  return "eth0";
}

}  // namespace trainyard::run
