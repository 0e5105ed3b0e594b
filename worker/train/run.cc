#include "worker/train/run.h"

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "worker/formats/atomic_file.h"
#include "worker/train/folders.h"
#include "worker/train/inputs.h"
#include "worker/train/report.h"
#include "worker/train/trainer.h"
#include "worker/train/weights.h"

namespace trainyard::train {
namespace {

using Clock = std::chrono::steady_clock;
using nlohmann::json;

// Ranks that differ would train on without meaning, or wait for each other in different places.
void requireAgreement(comm::Rendezvous& rendezvous, const config::Configuration& settings, const Datasets& datasets) {
  Identity ours = trainingIdentity(settings, datasets.train, rendezvous.world().size);
  ours.merge(pacingIdentity(settings, datasets.test));
  const auto theirs = json::parse(rendezvous.fromRankZero("identity", json(ours).dump())).get<Identity>();
  if (const auto mismatch = difference(theirs, ours)) {
    throw std::runtime_error("rank " + std::to_string(rendezvous.world().rank) + " disagrees with rank 0: " +
                             *mismatch + "; give every rank the same configuration and all of the data");
  }
}

data::Sampling trainingSampling(const config::Train& train, const comm::World& world) {
  data::Sampling sampling{train.dataloader.batchSize, world.rank, world.size};
  if (train.dataloader.shuffle) sampling.shuffleSeed = train.seed;
  sampling.dropLast = train.dataloader.dropLast;
  return sampling;
}

std::optional<data::Loader> testLoader(backend::Backend& backend, const config::Configuration& settings,
                                       const Datasets& datasets, const comm::World& world) {
  if (!settings.evaluation || !datasets.test) return std::nullopt;
  return data::Loader(backend, *datasets.test, {settings.evaluation->batchSize, world.rank, world.size});
}

// One rank's way from the last checkpoint to the finished model. Only rank 0 prints or touches the folders, which the
// other ranks may not share.
class Run {
 public:
  Run(const ConfigurationFile& file, Folders folders, const Datasets& datasets, backend::Backend& backend,
      comm::Rendezvous& rendezvous, comm::Collectives& collectives)
      : file_(file),
        settings_(file.settings),
        folders_(std::move(folders)),
        rendezvous_(rendezvous),
        leads_(rendezvous.world().rank == 0),
        loader_(backend, datasets.train, trainingSampling(settings_.train, rendezvous.world())),
        testLoader_(testLoader(backend, settings_, datasets, rendezvous.world())),
        schedule_(settings_.train, loader_.batchesPerEpoch()),
        trainer_(backend, collectives, settings_,
                 std::max(loader_.maxRows(), testLoader_ ? testLoader_->maxRows() : 0)),
        checkpoints_(folders_.checkpoints, trainer_.layout(),
                     trainingIdentity(settings_, datasets.train, rendezvous.world().size)) {}

  void complete() {
    const std::int64_t first = restore() + 1;
    if (first > schedule_.steps()) evaluate(schedule_.steps());
    lastLine_ = Clock::now();
    for (std::int64_t step = first; step <= schedule_.steps(); ++step) {
      trainer_.step(loader_.load(schedule_.epochOf(step) - 1, schedule_.batchOf(step)));
      if (step == first || schedule_.logs(step)) log(step);
      if (leads_ && schedule_.saves(step)) checkpoints_.save(trainer_.snapshot(step));
      if (schedule_.endsEpoch(step)) evaluate(step);
    }
    if (leads_) publish();
  }

 private:
  // Returns the number of steps already done.
  std::int64_t restore() {
    const Snapshot snapshot = leads_ ? startingPoint() : Snapshot();
    const std::int64_t step = std::stoll(rendezvous_.fromRankZero("step", std::to_string(snapshot.step)));
    trainer_.restore(snapshot);
    return step;
  }

  Snapshot startingPoint() {
    // Now, rather than after hours of training.
    if (schedule_.saves(schedule_.steps())) data::prepareFolder(folders_.checkpoints);
    data::prepareFolder(folders_.model);

    if (std::optional<Snapshot> saved = checkpoints_.readNewest()) {
      const std::string path = checkpoints_.pathOf(saved->step);
      if (saved->step > schedule_.steps()) {
        throw std::runtime_error("train.max_epochs: ends the run at step " + std::to_string(schedule_.steps()) +
                                 ", before the checkpoint " + path + "; raise it, or empty the checkpoint folder");
      }
      printLine("resumed from " + path + " after step " + std::to_string(saved->step));
      return std::move(*saved);
    }
    if (!settings_.model.weights.empty()) return {.weights = readWeights(trainer_.layout(), settings_.model.weights)};
    return {.weights = trainer_.layout().initialValues(settings_.train.seed)};
  }

  void log(std::int64_t step) {
    const backend::Totals totals = trainer_.takeTrainingTotals(step);
    const auto now = Clock::now();
    if (leads_) printLine(trainLine(schedule_, step, settings_.train.optimizer.lr, totals, now - lastLine_));
    lastLine_ = now;
    metrics_["loss"] = totals.loss / totals.count;
  }

  void evaluate(std::int64_t step) {
    if (!testLoader_) return;
    const backend::Totals totals = trainer_.evaluate(*testLoader_);
    if (leads_) printLine(evalLine(schedule_, step, totals));
    metrics_["accuracy"] = totals.correct / totals.count;
    metrics_["eval_loss"] = totals.loss / totals.count;
  }

  // The weights come last, so that whoever sees them finds the rest.
  void publish() {
    checkpoints_.flush();
    const Snapshot last = trainer_.snapshot(schedule_.steps());
    metrics_["epoch"] = schedule_.epochs();
    metrics_["step"] = schedule_.steps();
    data::writeAtomically(folders_.model / "configuration.json", {file_.json, "\n"});
    data::writeAtomically(folders_.model / "metrics.json", {metrics_.dump(2), "\n"});
    writeWeights(trainer_.layout(), last.weights, folders_.model / "model.safetensors");
    printLine("saved the model in " + folders_.model.string());
  }

  const ConfigurationFile& file_;
  const config::Configuration& settings_;
  Folders folders_;
  comm::Rendezvous& rendezvous_;
  bool leads_;
  data::Loader loader_;
  std::optional<data::Loader> testLoader_;
  Schedule schedule_;
  Trainer trainer_;
  Checkpoints checkpoints_;
  Clock::time_point lastLine_;
  json metrics_;
};

}  // namespace

void runTraining(const std::filesystem::path& configurationFile, DeviceKind kind) {
  const ConfigurationFile file = readConfiguration(configurationFile);
  const comm::World world = comm::worldFrom(comm::processEnvironment);
  const Folders folders = foldersFor(file.settings, comm::processEnvironment);

  // Opening a GPU and inflating the data each take a good part of a second. Both come before the rendezvous, so that
  // their errors do not wait for the other ranks.
  auto reading = std::async(std::launch::async, [&] { return readDatasets(folders.data, file.settings); });
  Device device(kind, world.localRank);
  const Datasets datasets = reading.get();

  comm::Rendezvous rendezvous(world);
  requireAgreement(rendezvous, file.settings, datasets);
  const auto collectives = device.connect(rendezvous);
  if (world.rank == 0) {
    printLine("training on " + std::to_string(datasets.train.size()) + " samples with " + std::to_string(world.size) +
              (world.size == 1 ? " rank (" : " ranks (") + device.description() + ")");
  }
  Run(file, folders, datasets, device.backend(), rendezvous, *collectives).complete();
  rendezvous.barrier("done");
}

}  // namespace trainyard::train
