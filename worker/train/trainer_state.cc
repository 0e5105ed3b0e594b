#include "worker/train/trainer_state.h"

#include <stdexcept>

#include "worker/formats/torch_file.h"
#include "worker/train/learning_rate.h"
#include "worker/train/weights.h"

namespace trainyard::train {
namespace {

namespace fs = std::filesystem;
using formats::TorchValue;
using Dict = TorchValue::Dict;
using List = TorchValue::List;

constexpr std::int64_t kFormat = 1;

TorchValue dict(std::initializer_list<std::pair<std::string, TorchValue>> members) {
  Dict result;
  for (const auto& [key, value] : members) result.push_back({{key}, value});
  return {result};
}

template <typename T>
const T& get(const TorchValue& parent, const std::string& key) {
  const T* value = std::get_if<T>(&parent.at(key).value);
  if (!value) throw std::runtime_error("its " + key + " has another type");
  return *value;
}

std::vector<std::string> momentNames(const config::Optimizer& optimizer) {
  if (optimizer.kind != config::Optimizer::Kind::Sgd) return {"exp_avg", "exp_avg_sq"};
  if (optimizer.momentum > 0) return {"momentum_buffer"};
  return {};
}

// In the order of PyTorch's parameters().
std::vector<const nn::Entry*> trained(const nn::Layout& layout) {
  std::vector<const nn::Entry*> entries;
  for (const nn::Entry& entry : layout.entries()) {
    if (entry.role == nn::Entry::Role::Trained) entries.push_back(&entry);
  }
  return entries;
}

TorchValue optimizerState(const RunDescription& run, const engine::Snapshot& snapshot, double lr) {
  const config::Optimizer& options = run.train.optimizer;
  const bool sgd = options.kind == config::Optimizer::Kind::Sgd;
  const auto names = momentNames(options);
  Dict state;
  List indices;
  for (const nn::Entry* entry : trained(run.layout)) {
    Dict own;
    // A number, which PyTorch makes a tensor of. One shared tensor would be counted up once for each parameter.
    if (!sgd) own.push_back({{"step"}, {snapshot.update.updates}});
    for (std::size_t i = 0; i < names.size(); ++i)
      own.push_back({{names[i]}, {storedForm(*entry, snapshot.moments[i])}});
    indices.push_back({std::int64_t{std::ssize(indices)}});
    if (!own.empty()) state.push_back({indices.back(), {own}});
  }
  TorchValue group = sgd ? dict({{"momentum", {options.momentum}},
                                 {"dampening", {options.dampening}},
                                 {"nesterov", {options.nesterov}}})
                         : dict({{"betas", {List{{options.beta1}, {options.beta2}}}}, {"eps", {options.eps}}});
  auto& members = std::get<Dict>(group.value);
  members.insert(members.end(), {{{"lr"}, {lr}},
                                 {{"initial_lr"}, {options.lr}},
                                 {{"weight_decay"}, {options.weightDecay}},
                                 {{"params"}, {indices}}});
  return dict({{"state", {state}}, {"param_groups", {List{group}}}});
}

// A hook's record holds only for the same metric, rule and data.
template <typename Hook>
std::string goalOf(const std::optional<Hook>& hook, const RunDescription& run) {
  if (!hook) return "";
  return (hook->goal.higherIsBetter ? "max " : "min ") + hook->goal.metric + " on " + run.evaluationData;
}

Standing standingIn(const TorchValue& own, const RunDescription& run) {
  Standing standing;
  if (get<std::string>(own, "patience_goal") == goalOf(run.train.earlyStop, run)) {
    standing = {NAN, get<double>(own, "best_for_patience"), get<std::int64_t>(own, "evaluations_without_gain"),
                get<bool>(own, "stopping")};
  }
  if (get<std::string>(own, "best_goal") == goalOf(run.train.best, run))
    standing.bestSaved = get<double>(own, "best_saved");
  return standing;
}

TorchValue ownState(const RunDescription& run, const Checkpoint& checkpoint) {
  const Standing& standing = checkpoint.progress.standing;
  const backend::UpdateState& update = checkpoint.snapshot.update;
  Dict identity;
  for (const auto& [name, value] : run.identity) identity.push_back({{name}, {value}});
  return dict({{"format", {kFormat}},
               {"identity", {identity}},
               {"updates", {update.updates}},
               {"loss_scale", {double{update.lossScale}}},
               {"updates_at_this_scale", {std::int64_t{update.updatesAtThisScale}}},
               {"best_goal", {goalOf(run.train.best, run)}},
               {"patience_goal", {goalOf(run.train.earlyStop, run)}},
               {"best_saved", {standing.bestSaved}},
               {"best_for_patience", {standing.bestForPatience}},
               {"evaluations_without_gain", {standing.evaluationsWithoutGain}},
               {"stopping", {standing.stopping}}});
}

void requireSameRun(const fs::path& path, const TorchValue& own, const Identity& ours) {
  Identity theirs;
  for (const auto& [key, value] : get<Dict>(own, "identity")) {
    if (const auto* name = std::get_if<std::string>(&key.value))
      theirs[*name] = get<std::string>(own.at("identity"), *name);
  }
  if (const auto mismatch = difference(theirs, ours)) {
    throw std::invalid_argument("the checkpoint " + path.string() + " belongs to another run: " + *mismatch +
                                "; undo the change, or start afresh with an empty checkpoint folder");
  }
}

// `read` gets the file's root, and our own part of its `meta`.
template <typename Read>
auto readWith(const fs::path& path, const Read& read) {
  const formats::TorchFile file = formats::readTorchFile(path);
  if (!file.root.has("meta") || !file.root.at("meta").has("trainyard")) {
    throw std::invalid_argument(path.string() +
                                " was not written by this worker; use an empty checkpoint folder and, to "
                                "start from those weights, a LoadCheckpointHook with load_all_state false");
  }
  try {
    const TorchValue& own = file.root.at("meta").at("trainyard");
    if (get<std::int64_t>(own, "format") > kFormat) {
      throw std::invalid_argument(path.string() + " was written by a later version of the worker; use that one");
    }
    return read(file.root, own);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path.string() + " is not a trainer state of this model: " + error.what());
  }
}

}  // namespace

std::int64_t schedulerSteps(const config::LrScheduler& scheduler, const Schedule& schedule, std::int64_t stepsDone) {
  return scheduler.byStep ? stepsDone : schedule.epochOf(stepsDone + 1) - 1;
}

void writeTrainerState(const fs::path& path, const RunDescription& run, const Checkpoint& checkpoint) {
  const std::int64_t step = checkpoint.progress.step;
  const std::int64_t t = schedulerSteps(run.train.scheduler, run.schedule, step);
  const double lr = learningRate(run.train.optimizer.lr, run.train.scheduler, t);
  const TorchValue meta = dict({{"epoch", {run.schedule.epochOf(step) - 1}},
                                {"iter", {step}},
                                {"inner_iter", {run.schedule.placeInEpoch(step)}},
                                {"trainyard", ownState(run, checkpoint)}});
  const TorchValue scheduler =
      dict({{"last_epoch", {t}}, {"base_lrs", {List{{run.train.optimizer.lr}}}}, {"_last_lr", {List{{lr}}}}});
  formats::writeTorchFile(
      path,
      dict({{"meta", meta}, {"optimizer", optimizerState(run, checkpoint.snapshot, lr)}, {"lr_scheduler", scheduler}}));
}

Checkpoint readTrainerState(const fs::path& path, const RunDescription& run, Origin origin) {
  return readWith(path, [&](const TorchValue& root, const TorchValue& own) {
    if (origin == Origin::ThisRun) requireSameRun(path, own, run.identity);
    Checkpoint checkpoint{{get<std::int64_t>(root.at("meta"), "iter")}};
    if (checkpoint.progress.step < 1) throw std::runtime_error("its iter is not positive");
    if (origin == Origin::ThisRun) checkpoint.progress.standing = standingIn(own, run);
    backend::UpdateState& update = checkpoint.snapshot.update;
    update = {.updates = get<std::int64_t>(own, "updates"),
              .lossScale = static_cast<float>(run.train.precision.lossScale)};
    if (origin == Origin::ThisRun && run.train.precision.growthInterval > 0) {
      update.lossScale = static_cast<float>(get<double>(own, "loss_scale"));
      update.updatesAtThisScale = static_cast<std::int32_t>(get<std::int64_t>(own, "updates_at_this_scale") %
                                                            run.train.precision.growthInterval);
    }
    for (const std::string& name : momentNames(run.train.optimizer)) {
      std::vector<float>& flat = checkpoint.snapshot.moments.emplace_back(run.layout.size());
      std::int64_t index = 0;
      for (const nn::Entry* entry : trained(run.layout)) {
        copyInto(*entry, get<formats::StoredTensor>(root.at("optimizer").at("state").at(index++), name), flat);
      }
    }
    return checkpoint;
  });
}

}  // namespace trainyard::train
