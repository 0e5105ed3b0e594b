#include <fstream>

#include "common/environment.h"
#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"
#include "operator/cli/manifests.h"
#include "operator/cli/start_commands.h"
#include "operator/cli/terminal.h"
#include "operator/local/run.h"
#include "operator/plan/plan.h"
#include "operator/process/waiter.h"
#include "operator/view/journal.h"
#include "operator/view/log_lines.h"

namespace trainyard::cli {
namespace {

namespace fs = std::filesystem;

fs::path findProgram(const std::string& name) {
  std::vector<std::string> folders = split(ownEnvironment()["PATH"], ':');
  folders.insert(folders.begin(), fs::read_symlink("/proc/self/exe").parent_path());
  for (const fs::path folder : folders) {
    if (::access((folder / name).c_str(), X_OK) == 0) return fs::canonical(folder / name);
  }
  throw std::runtime_error("cannot find " + name + "; put it beside kubectl-train, or in the PATH");
}

local::Machine machineFor(const api::Job& job, const RunOptions& options, std::vector<nlohmann::json> objects) {
  local::Machine machine{.folder = fs::weakly_canonical(fs::absolute(options.folder)),
                         .code = fs::current_path(),
                         .objects = std::move(objects),
                         .nodes = job.spec.nodes,
                         .gpus = options.size.gpus};
  for (const std::string& pair : options.volumes) {
    const auto [name, folder] = splitPair(pair);
    if (!fs::is_directory(folder)) throw std::runtime_error("--volume: there is no folder " + folder);
    machine.volumes[name] = fs::canonical(folder);
  }
  machine.programs["trainyard-run"] = findProgram("trainyard-run");
  if (job.spec.runsWorker()) machine.programs["trainyard-worker"] = findProgram("trainyard-worker");
  if (fs::create_directories(machine.folder)) std::ofstream(machine.folder / ".gitignore") << "*\n";
  return machine;
}

// Its pods are reviewed only once it is adapted: before that, they would depend on an installation.
std::optional<api::Job> localJobOf(const Document& document, const local::Size& size, std::vector<std::string>& notes,
                                   std::ostream& errors) {
  api::Manifest manifest = api::readManifest(document.object);
  if (manifest.job) manifest = api::readManifest(local::adapted(document.object, size, notes));
  const Problems problems = manifest.job ? plan::review(*manifest.job, {}).problems : manifest.problems;
  for (const Problem& problem : problems) errors << document.describe(problem) << "\n";
  return problems.empty() ? manifest.job : std::nullopt;
}

void tellOfModel(const api::Job& job, const local::Machine& machine, std::ostream& errors) {
  const api::Location place = api::Location::at(job.status.modelArtifacts);
  if (!place.uri.empty()) return;
  const fs::path path = job.spec.output ? machine.claim(place.claimName) / place.subPath
                                        : local::rootOf(job, machine, 0) / fs::path(api::kModelDir).relative_path();
  if (fs::exists(path) && !fs::is_empty(path))
    errors << "On this machine the model is in " << fs::proximate(path).string() << "\n";
}

}  // namespace

int runLocally(const RunOptions& options, std::ostream& out, std::ostream& errors) {
  Documents documents = readDocuments({options.file}, errors);
  if (!documents.whole) return 1;
  std::erase_if(documents.ours, [](const Document& document) { return api::meantKind(document.object) != api::kKind; });
  if (documents.ours.size() != 1)
    throw std::runtime_error(options.file + " has " + counted(documents.ours.size(), "job") + "; give a file with one");
  const Document& document = documents.ours.front();
  std::vector<std::string> notes;
  const auto job = localJobOf(document, options.size, notes, errors);
  if (!job) return 1;

  local::Machine machine = machineFor(*job, options, std::move(documents.others));
  if (fs::is_regular_file(document.file)) machine.code = fs::canonical(document.file).parent_path();
  const view::Style lineStyle = styleOf(STDOUT_FILENO);
  const view::Style newsStyle = styleOf(STDERR_FILENO);
  view::Journal journal;
  const local::Audience audience{.onLine =
                                     [&](int node, const std::string& line) {
                                       out << view::tagOf(job->name, node, job->spec.nodes, lineStyle) << logLine(line)
                                           << "\n";
                                     },
                                 .onTurn =
                                     [&](const api::Job& latest) {
                                       out.flush();
                                       // Its first and its last word would tell of pods and images, or come before the
                                       // last lines of output.
                                       if (latest.status.startTime && !latest.status.finished()) {
                                         printLines(journal.news(latest, process::now(), newsStyle), errors);
                                       }
                                     },
                                 .onNote = [&](const std::string& note) { errors << "note: " << note << "\n"; }};
  std::ranges::for_each(notes, audience.onNote);

  const api::Job ended = local::run(*job, machine, audience);
  out.flush();
  printLines(journal.news(ended, process::now(), newsStyle), errors);
  if (ended.status.phase != api::Phase::Succeeded) return 1;
  tellOfModel(ended, machine, errors);
  return 0;
}

}  // namespace trainyard::cli
