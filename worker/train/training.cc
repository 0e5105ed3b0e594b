#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <utility>

#include "worker/comm/stop_agreement.h"
#include "worker/device/failure.h"
#include "worker/formats/atomic_file.h"
#include "worker/train/checkpoints.h"
#include "worker/train/console.h"
#include "worker/train/learning_rate.h"
#include "worker/train/log.h"
#include "worker/train/model_folder.h"
#include "worker/train/weights.h"

namespace trainyard::train {
namespace {

using Unit = config::Period::Unit;

std::atomic<bool> sigtermCame = false;

[[noreturn]] void diverged(const char* what, std::int64_t step) {
  eraseProgressBar();
  throw device::Diverged(std::string("training diverged: ") + what + " not finite after step " + std::to_string(step) +
                         "; lower train.optimizer.lr, or clip the gradients");
}

// What rank 0 tells the others of where the run starts.
struct Start {
  Progress progress;
  backend::UpdateState update;
};

// One rank's way from the last checkpoint to the finished model.
class Training {
 public:
  explicit Training(const Session& session)
      : session_(session),
        train_(session.settings.train),
        engine_(session.engine),
        loader_(*session.data.training),
        schedule_(train_.maxEpochs, loader_.steps()),
        checkpoints_(session.folders.checkpoints, {session.model.layout(), train_, schedule_,
                                                   trainingIdentity(session.file, loader_, session.replicas),
                                                   session.options.pipeline.microbatches}) {}

  int run() {
    restore();
    comm::StopAgreement stop(session_.rendezvous, progress_.step);
    std::signal(SIGTERM, [](int) { sigtermCame = true; });
    for (bool first = true; !finished(); first = false) {
      if (sigtermCame) stop.request();
      if (!stop.mayBegin(progress_.step + 1)) return interrupt();
      step(first);
    }
    publish();
    return 0;
  }

 private:
  bool finished() const {
    const bool stopped = train_.earlyStop && progress_.standing.stopping && schedule_.endsEpoch(progress_.step);
    return stopped || progress_.step == schedule_.steps();
  }

  bool saves() const { return train_.checkpoint.period.unit != Unit::Never; }

  double rateAfter(std::int64_t steps) const {
    return learningRate(train_.optimizer.lr, train_.scheduler, schedulerSteps(train_.scheduler, schedule_, steps));
  }

  void say(const std::string& line) {
    if (log_) log_->say(line);
  }

  void restore() {
    Checkpoint checkpoint = session_.leads ? startingPoint() : Checkpoint();
    Start start{checkpoint.progress, checkpoint.snapshot.update};
    const std::string told = session_.rendezvous.fromRankZero("start", {reinterpret_cast<char*>(&start), sizeof start});
    told.copy(reinterpret_cast<char*>(&start), sizeof start);
    progress_ = start.progress;
    savedStep_ = progress_.step;
    checkpoint.snapshot.update = start.update;
    engine_.scatter(std::move(checkpoint.snapshot), progress_.step > 0);
    if (finished()) return;

    const std::int64_t updated = progress_.step - progress_.step % train_.optimizer.cumulativeIters;
    loader_.seek(updated);
    for (std::int64_t step = updated + 1; step <= progress_.step; ++step) engine_.redo(loader_.next().value(), step);
  }

  Checkpoint startingPoint() {
    // Now, rather than after hours of training.
    for (const auto& folder : {session_.folders.logs, session_.folders.checkpoints, session_.folders.model}) {
      formats::prepareFolder(folder);
    }
    std::optional<Checkpoints::Found> found = checkpoints_.readNewest();
    if (!found && train_.load) found = checkpoints_.readGiven(*train_.load);
    const std::int64_t step = found ? found->checkpoint.progress.step : 0;
    if (found && step > schedule_.steps()) {
      throw std::runtime_error("train.max_epochs: ends the run at step " + std::to_string(schedule_.steps()) +
                               ", before the checkpoint " + found->path.string() +
                               "; raise it, or empty the checkpoint folder");
    }
    log_.emplace(session_.folders, train_.logging, schedule_, step + 1);
    const auto samples = loader_.samples();
    say("training on " + (samples ? std::to_string(*samples) + " samples" : "a stream") + " with " + session_.ranks);
    if (!found) {
      return {.snapshot = firstWeights(session_.model.layout(), session_.settings.model, train_.seed,
                                       [this](const std::string& line) { say(line); })};
    }
    say(step > 0 ? "resumed from " + found->path.string() + " after step " + std::to_string(step)
                 : "starting from " + found->path.string());
    return std::move(found->checkpoint);
  }

  // The hooks, in their order: optimizer, evaluation, scheduler, best checkpoint, checkpoint, timer, log, early stop.
  // Only the writing of checkpoints is put off to the end, so that they hold all that the step has decided.
  void step(bool first) {
    const std::int64_t step = ++progress_.step;
    const auto started = Clock::now();
    const data::Step batch = loader_.next().value();
    unreported_ += {.steps = 1, .samples = batch.samples, .loading = Clock::now() - started};
    engine_.train(batch, step, rateAfter(step - 1));

    const auto& evaluation = session_.settings.evaluation;
    const bool evaluates = evaluation && schedule_.due(evaluation->period, step, evaluation->startIndex);
    const bool periodic = schedule_.due(train_.checkpoint.period, step);
    const bool reports =
        first || evaluates || periodic || schedule_.endsEpoch(step) || schedule_.logs(train_.logging, step);
    if (reports) takeLoss();
    unreported_.time += Clock::now() - started;
    if (log_) log_->showStep(step);
    if (!reports) return;

    Report report{step, rateAfter(train_.scheduler.byStep ? step : step - 1), std::exchange(unreported_, {}),
                  engine_.deviceMib()};
    if (evaluates) report.evaluation = evaluate(*session_.data.evaluation, report.evaluationBatches);
    metrics_ = report.evaluation;
    const bool best = evaluates && train_.best &&
                      isNewBest(*train_.best, valueOf(metrics_, train_.best->goal.metric), progress_.standing);
    if (log_) log_->add(report);
    if (evaluates && train_.earlyStop) {
      judgePatience(*train_.earlyStop, valueOf(metrics_, train_.earlyStop->goal.metric), progress_.standing);
    }
    save(periodic || (saves() && train_.checkpoint.saveLast && finished()), best);
  }

  // Waits for the backend.
  void takeLoss() {
    const backend::Totals totals = engine_.takeTrainingTotals();
    if (!std::isfinite(totals.loss)) diverged("the loss is", progress_.step);
    unreported_ += {.loss = totals.loss, .labels = totals.count};
  }

  Metrics evaluate(data::Loader& loader, std::int64_t& batches) {
    const config::Evaluation& options = session_.settings.evaluation.value();
    const engine::Evaluated evaluated = engine_.evaluate(loader, options.f1);
    batches = evaluated.batches;
    return metricsOf(evaluated, options);
  }

  engine::Snapshot gather(bool withOptimizer) {
    engine::Snapshot snapshot = engine_.gather(withOptimizer);
    if (!std::ranges::all_of(snapshot.weights, [](float x) { return std::isfinite(x); })) {
      diverged("the weights are", progress_.step);
    }
    return snapshot;
  }

  // The files are written while training goes on.
  void save(bool periodic, bool best) {
    if (!periodic && !best) return;
    flush();
    auto checkpoint = std::make_unique<const Checkpoint>(Checkpoint{progress_, gather(true)});
    if (periodic) savedStep_ = progress_.step;
    if (!session_.leads) return;
    // Moved out of the task, which the future keeps, so that the copy is freed once it is written.
    writing_ = std::async(std::launch::async,
                          [this, periodic, best, metrics = metrics_, kept = std::move(checkpoint)]() mutable {
                            const auto saved = std::move(kept);
                            if (best) {
                              checkpoints_.writeBest(*saved, *train_.best, saved->progress.standing.bestSaved);
                              writeModelFolder(session_.folders.checkpoints / "output_best", session_, saved->snapshot,
                                               saved->progress.step, summary(saved->progress.step, metrics));
                            }
                            if (periodic) checkpoints_.write(*saved);
                          });
  }

  // Throws what the last save met.
  void flush() {
    if (writing_.valid()) writing_.get();
  }

  int interrupt() {
    takeLoss();
    save(saves() && savedStep_ < progress_.step, false);
    flush();
    say("stopped by SIGTERM after step " + std::to_string(progress_.step) +
        (saves() && progress_.step > 0 ? ", which is saved" : ""));
    return 128 + SIGTERM;
  }

  Metrics summary(std::int64_t step, const Metrics& evaluation) const {
    Metrics result{{"epoch", schedule_.epochOf(step)}, {"step", step}};
    for (const auto& [name, value] : evaluation) result.emplace_back(name == "loss" ? "eval_loss" : name, value);
    return result;
  }

  void restoreBest() {
    if (!train_.best || !train_.best->restoreBest || std::isnan(progress_.standing.bestSaved)) return;
    engine::Snapshot snapshot;
    if (session_.leads) {
      const auto path = checkpoints_.best(progress_.step);
      if (!path)
        throw std::runtime_error("restore_best: the best checkpoint is no longer in " +
                                 session_.folders.checkpoints.string());
      snapshot = readWeights(session_.model.layout(), *path);
      say("restored " + path->string());
    }
    engine_.scatter(std::move(snapshot), false);
    metrics_.clear();
  }

  void publish() {
    flush();
    const std::int64_t step = progress_.step;
    if (step < schedule_.steps()) say("stopped early after epoch " + std::to_string(schedule_.epochOf(step)));
    restoreBest();

    const auto& evaluation = session_.settings.evaluation;
    std::int64_t batches = 0;
    if (evaluation && evaluation->period.unit != Unit::Never && metrics_.empty()) {
      metrics_ = evaluate(*session_.data.evaluation, batches);
      if (log_) log_->sayEvaluation(step, metrics_);
    }
    Metrics result = summary(step, metrics_);
    const Metrics test = session_.data.test ? evaluate(*session_.data.test, batches) : Metrics();
    for (const auto& [name, value] : test) result.emplace_back("test_" + name, value);

    const engine::Snapshot snapshot = gather(false);
    if (!log_) return;
    if (const auto loss = log_->loss()) result.emplace_back("loss", *loss);
    writeModelFolder(session_.folders.model, session_, snapshot, step, result);
    say("saved the model in " + session_.folders.model.string());
    log_->sayTest(test);
  }

  const Session& session_;
  const config::Train& train_;
  engine::Engine& engine_;
  data::Loader& loader_;
  Schedule schedule_;
  Checkpoints checkpoints_;
  std::optional<Log> log_;  // on rank 0
  Progress progress_;
  std::int64_t savedStep_ = 0;
  Stretch unreported_;
  Metrics metrics_;  // of the weights at the last report, if they were evaluated
  std::future<void> writing_;
};

}  // namespace

int runTraining(const Options& options) {
  return inSession(options, data::Purpose::Train, [](const Session& session) { return Training(session).run(); });
}

}  // namespace trainyard::train
