// Joins the pure Supervisor to processes, signals and the operator.
#include <filesystem>
#include <fstream>

#include "common/text.h"
#include "worker/run/channel.h"
#include "worker/run/container_files.h"
#include "worker/run/local_link.h"
#include "worker/run/modes.h"
#include "worker/run/preparation.h"
#include "worker/run/processes.h"
#include "worker/run/report_text.h"
#include "worker/run/signals.h"
#include "worker/run/spawn.h"
#include "worker/run/staged_attempt.h"
#include "worker/run/supervisor.h"

namespace trainyard::run {
namespace {

using protocol::Report;

constexpr std::chrono::seconds kLogFlushLimit{5};

class Pod {
 public:
  explicit Pod(SupervisorOptions options)
      : options_(std::move(options)),
        metrics_(options_.metrics),
        preparation_(options_, console_),
        leftovers_(options_.setup),
        supervisor_(!preparation_.ended() || preparation_.failure()),
        channel_(openLink()) {}

  int run() {
    std::optional<int> exitCode;
    settle();
    publish();
    while (!(exitCode = supervisor_.exitCode(Clock::now()))) {
      const std::vector<int> signals = wait();
      settle();  // what has already happened comes before any order
      for (const int signal : signals) {
        if (Signals::asksToStop(signal)) {
          supervisor_.onTerminate(signal, Clock::now());
          settle();
        } else if (attempt_) {
          attempt_->forward(signal);
        }
      }
      for (const auto& order : channel_->takeOrders()) {
        supervisor_.onOrder(order);
        settle();
      }
      publish();
    }
    writeTerminationMessage(channel_->flush());
    console_.flush(kLogFlushLimit);
    return *exitCode;
  }

 private:
  std::unique_ptr<Link> openLink() {
    const std::string& place = options_.channel;
    if (place.starts_with("fd:"))
      return std::make_unique<LocalLink>(parseInteger("--channel", place.substr(3), 3, 1023));
    return std::make_unique<Channel>(place, report(), console_);
  }

  std::vector<int> wait() {
    std::vector<pollfd> descriptors{{channel_->descriptor(), POLLIN, 0}};
    const Time prepared = preparation_.watch(descriptors);
    const Time deadline = attempt_ ? attempt_->watch(descriptors) : supervisor_.deadline();
    return signals_.wait(std::move(descriptors), std::min(deadline, prepared));
  }

  // Carries out the supervisor's decisions and tells it what came of them, until it has no more.
  void settle() {
    auto effects = supervisor_.takeEffects();
    do {
      for (const Effect& effect : effects) std::visit([this](const auto& what) { apply(what); }, effect);
      observe();
      effects = supervisor_.takeEffects();
    } while (!effects.empty());
  }

  void observe() {
    if (!attempt_) {
      reapChildren();  // as process 1, what `kubectl exec` leaves behind
      return observePreparation();
    }
    attempt_->setHangTimeout(supervisor_.hangTimeout());
    attempt_->update();
    if (attempt_->fault()) supervisor_.onFault(*attempt_->fault());
    if (!attempt_->ended()) return;
    const bool succeeded = attempt_->succeeded();
    attempt_.reset();
    lease_.reset();
    supervisor_.onEnded(succeeded, Clock::now());
  }

  void observePreparation() {
    preparation_.update();
    if (!preparation_.ended()) return;
    const auto& failure = preparation_.failure();
    supervisor_.onPrepared(failure ? std::optional(Fault{*failure, Clock::now()}) : std::nullopt);
  }

  void apply(const effect::Say& say) { console_.say(say.text); }

  void apply(const effect::Stop& stop) {
    if (stop.graceful) {
      attempt_->stopGracefully();
    } else {
      attempt_->stop(stop.hung);
    }
  }

  void apply(const effect::Start& start) {
    metrics_.restart();
    writeTerminationMessage(report());  // so that an earlier success never speaks for this attempt
    nameHosts(start.order.peers);
    try {
      attempt_.emplace(options_, start.order.attempt, plan(start.order), leftovers_, console_, metrics_);
    } catch (const UsageError& error) {
      const std::string message = shorten(error.what(), protocol::kMaxMessageBytes);
      supervisor_.onFault({{.exitCode = kUsageExitCode, .message = message}, Clock::now()});
      supervisor_.onEnded(false, Clock::now());
    }
  }

  // Most programs go by MASTER_ADDR, and do without.
  void nameHosts(const Words& peers) {
    try {
      if (!options_.setup.hostsFile.empty()) writeHostNames(options_.setup.hostsFile, peers, options_.masterName);
    } catch (const std::runtime_error& error) {
      console_.say(std::string("the names in SM_HOSTS will not resolve: ") + error.what());
    }
  }

  LaunchPlan plan(const protocol::Order& order) {
    Environment environment = attemptEnvironment(options_, order, preparation_.environment());
    const std::string directory = preparation_.directory();
    if (!directory.empty()) environment["PWD"] = std::filesystem::absolute(directory);
    const Words command = withMasterAddress(preparation_.command(), options_.masterName, order.peers.front());
    LaunchPlan plan;
    if (command.front() == "trainyard-run") {
      const auto launcher = parseLauncherOptions({command.begin() + 1, command.end()}, environment);
      plan = planRanks(launcher, environment, lease_.emplace(launcher, environment).host());
    } else {
      plan = planCommand(command, environment, order.nodeRank, options_.processes);
    }
    plan.directory = directory;
    return plan;
  }

  Report report() const {
    Report report{.attempt = supervisor_.attempt(),
                  .state = supervisor_.state(),
                  .progress = metrics_.progress(),
                  .metrics = metrics_.values(),
                  .preparing = supervisor_.preparing(),
                  .trained = attempt_ && attempt_->trained(),
                  .activity = attempt_ ? attempt_->activity() : preparation_.activity()};
    if (supervisor_.fault()) report.failure = supervisor_.fault()->failure;
    if (stall()) report.stall = stall()->failure;
    if (!options_.logTail) hideLogTails(report);
    return report;
  }

  const Fault* stall() const {
    const bool running = attempt_ && supervisor_.state() == protocol::State::Running;
    return running ? attempt_->stall() : nullptr;
  }

  // The file comes first: whatever the operator has heard must survive this process.
  void publish() {
    const Report latest = report();
    if (latest.attempt != written_.attempt || latest.state != written_.state) writeTerminationMessage(latest);
    channel_->publish(latest, supervisor_.fault() ? supervisor_.fault()->time : Time(),
                      stall() ? stall()->time : Time());
  }

  // In place, because the kubelet mounts the file itself.
  void writeTerminationMessage(const Report& report) {
    written_ = report;
    std::ofstream file(options_.terminationLog);
    // Left empty, it makes the kubelet keep the end of the log if the whole container is killed.
    if (report.state != protocol::State::Running) file << terminationMessage(report) << std::flush;
    if (!file && !std::exchange(warnedOfTerminationLog_, true)) {
      console_.say("cannot write " + options_.terminationLog + ", so a result is lost if the operator is away");
    }
  }

  SupervisorOptions options_;
  Metrics metrics_;
  Signals signals_;  // before the members that start threads
  Console console_;
  Preparation preparation_;
  Leftovers leftovers_;
  Supervisor supervisor_;
  std::optional<HostLease> lease_;
  std::optional<StagedAttempt> attempt_;
  std::unique_ptr<Link> channel_;  // after all that its first report is made of
  Report written_;
  bool warnedOfTerminationLog_ = false;
};

}  // namespace

int supervise(const Words& words) {
  SupervisorOptions options = parseSupervisorOptions(words);
  adoptOrphans();
  return Pod(std::move(options)).run();
}

}  // namespace trainyard::run
