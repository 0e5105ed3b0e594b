#include "worker/train/log.h"

#include <array>
#include <cmath>
#include <ctime>
#include <iomanip>
#include <sstream>

#include "worker/train/console.h"

namespace trainyard::train {
namespace {

constexpr std::chrono::milliseconds kRedrawPeriod(100);

std::string timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d_%H%M%S", localtime_r(&now, &local))};
}

std::string clockTime(Seconds duration) {
  const auto seconds = static_cast<std::int64_t>(duration.count());
  std::ostringstream text;
  text << seconds / 3600 << ':' << std::setfill('0') << std::setw(2) << seconds / 60 % 60 << ':' << std::setw(2)
       << seconds % 60;
  return text.str();
}

}  // namespace

Stretch& Stretch::operator+=(const Stretch& more) {
  loss += more.loss;
  labels += more.labels;
  steps += more.steps;
  samples += more.samples;
  loading += more.loading;
  time += more.time;
  return *this;
}

Log::Log(const Folders& folders, const config::Logging& options, const Schedule& schedule, std::int64_t firstStep)
    : options_(options),
      schedule_(schedule),
      stem_(folders.logs / timestamp()),
      text_(stem_.string() + ".log", std::ios::app),
      json_(stem_.string() + ".log.json", std::ios::app),
      curves_(folders.curves, firstStep),
      firstStep_(firstStep) {}

void Log::say(const std::string& line) {
  printLine(line);
  append(text_, line);
}

void Log::add(const Report& report) {
  const bool logs = schedule_.logs(options_, report.step);
  const bool evaluated = !report.evaluation.empty();
  unrecorded_ += report.stretch;
  sayTraining(report);
  if (evaluated) sayEvaluation(report.step, report.evaluation);

  // Within an epoch, one line holds both.
  const bool together = logs && evaluated && !schedule_.endsEpoch(report.step);
  if (logs && !together) record("train", {report.step, report.lr, {}, report.memoryMib}, true);
  if (evaluated) record("eval", report, together);
  if (logs || (options_.byEpoch && schedule_.endsEpoch(report.step))) unrecorded_ = {};
}

void Log::sayTraining(const Report& report) {
  const Stretch& stretch = report.stretch;
  loss_ = stretch.loss / stretch.labels;
  std::ostringstream line;
  line << "train epoch=" << schedule_.epochOf(report.step) << '/' << schedule_.epochs() << " step=" << report.step
       << '/' << schedule_.steps() << " lr=" << report.lr << std::fixed << std::setprecision(4) << " loss=" << *loss_
       << std::setprecision(0) << " samples_per_second=" << static_cast<double>(stretch.samples) / stretch.time.count();
  if (!showsProgressBar()) printLine(line.str());
  append(text_, line.str());
}

void Log::sayEvaluation(std::int64_t step, const Metrics& metrics) {
  std::ostringstream line;
  line << "eval epoch=" << schedule_.epochOf(step) << '/' << schedule_.epochs() << std::fixed << std::setprecision(4);
  for (const auto& [name, value] : metrics) {
    if (name != "binary-f1" && name != "micro-f1") {  // `f1` is the same
      line << ' ' << (name == "loss" ? "eval_loss" : name == "macro-f1" ? "macro_f1" : name) << '=' << value;
    }
  }
  say(line.str());
}

// The accuracy comes last.
void Log::sayTest(const Metrics& metrics) {
  for (auto metric = metrics.rbegin(); metric != metrics.rend(); ++metric) {
    std::ostringstream line;
    line << "Test " << metric->first << ' ' << std::fixed << std::setprecision(4) << metric->second;
    say(line.str());
  }
}

void Log::record(const char* mode, const Report& report, bool withTraining) {
  const double unit = std::pow(10, options_.roundingDigits);
  const auto iter = report.evaluation.empty() ? schedule_.loggedAs(options_, report.step) : report.evaluationBatches;
  Metrics fields{{"epoch", schedule_.epochOf(report.step)}, {"iter", iter}};
  Metrics points;
  const auto add = [&](const std::string& name, double value) {
    fields.emplace_back(name, name == "lr" ? value : std::round(value * unit) / unit);
    points.emplace_back(name, value);
  };

  if (report.memoryMib) fields.emplace_back("memory", *report.memoryMib);
  if (withTraining || !schedule_.logs(options_, report.step)) add("lr", report.lr);
  if (withTraining) {
    const auto steps = static_cast<double>(unrecorded_.steps);
    add("data_load_time", unrecorded_.loading.count() / steps);
    add("loss", unrecorded_.loss / unrecorded_.labels);
    add("iter_time", unrecorded_.time.count() / steps);
  }
  for (const auto& [name, value] : report.evaluation) add("evaluation/" + name, value);
  append(json_, std::string(R"({"mode": ")") + mode + "\", " + jsonObject(fields).substr(1));
  curves_.addScalars(report.step, points);
}

void Log::showStep(std::int64_t step) {
  if (!showsProgressBar() || Clock::now() - drawn_ < kRedrawPeriod) return;
  drawn_ = Clock::now();
  const auto steps = static_cast<double>(schedule_.steps());
  const Seconds perStep = (drawn_ - started_) / static_cast<double>(step - firstStep_ + 1);
  std::ostringstream text;
  text << "epoch " << schedule_.epochOf(step) << '/' << schedule_.epochs() << "  step " << step << '/'
       << schedule_.steps() << "  " << clockTime(perStep * (steps - static_cast<double>(step))) << " left";
  if (loss_) text << "  loss " << std::fixed << std::setprecision(4) << *loss_;
  drawProgressBar(static_cast<double>(step) / steps, text.str());
}

void Log::append(std::ofstream& file, const std::string& line) const {
  if (file << line << std::endl) return;
  throw std::system_error(errno, std::generic_category(), "cannot write the log " + stem_.string());
}

}  // namespace trainyard::train
