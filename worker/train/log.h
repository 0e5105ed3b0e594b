#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <optional>

#include "worker/formats/event_file.h"
#include "worker/train/folders.h"
#include "worker/train/metrics.h"
#include "worker/train/schedule.h"

namespace trainyard::train {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Sums over some steps.
struct Stretch {
  double loss = 0;
  double labels = 0;
  std::int64_t steps = 0;
  std::int64_t samples = 0;
  Seconds loading{};
  Seconds time{};  // with the loading

  Stretch& operator+=(const Stretch& more);
};

// What is known after a step for which the host has waited.
struct Report {
  std::int64_t step = 0;
  double lr = 0;
  Stretch stretch;  // since the report before
  std::optional<std::int64_t> memoryMib;
  Metrics evaluation;  // empty if there was none
  std::int64_t evaluationBatches = 0;
};

// Rank 0's account of a run: standard output, ModelScope's two log files, and curves for TensorBoard. The operator
// reads the printed lines by regex, so add fields but never rename one.
class Log {
 public:
  Log(const Folders& folders, const config::Logging& options, const Schedule& schedule, std::int64_t firstStep);

  void say(const std::string& line);
  void add(const Report& report);
  // For evaluations outside the schedule.
  void sayEvaluation(std::int64_t step, const Metrics& metrics);
  void sayTest(const Metrics& metrics);
  // Moves the progress bar, if there is one.
  void showStep(std::int64_t step);

  // Of the last printed line.
  std::optional<double> loss() const { return loss_; }

 private:
  void sayTraining(const Report& report);
  void record(const char* mode, const Report& report, bool withTraining);
  void append(std::ofstream& file, const std::string& line) const;

  config::Logging options_;
  Schedule schedule_;
  std::filesystem::path stem_;
  std::ofstream text_;
  std::ofstream json_;
  formats::EventFile curves_;
  Stretch unrecorded_;
  std::optional<double> loss_;

  std::int64_t firstStep_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace trainyard::train
