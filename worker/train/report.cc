#include "worker/train/report.h"

#include <cstdio>
#include <iomanip>
#include <sstream>

namespace trainyard::train {

void printLine(const std::string& line) {
  std::fputs((line + "\n").c_str(), stdout);
  std::fflush(stdout);
}

std::string trainLine(const Schedule& schedule, std::int64_t step, double lr, const backend::Totals& totals,
                      std::chrono::duration<double> elapsed) {
  std::ostringstream line;
  line << "train epoch=" << schedule.epochOf(step) << '/' << schedule.epochs() << " step=" << step << '/'
       << schedule.steps() << " lr=" << lr << std::fixed << std::setprecision(4)
       << " loss=" << totals.loss / totals.count << std::setprecision(0)
       << " samples_per_second=" << totals.count / elapsed.count();
  return line.str();
}

std::string evalLine(const Schedule& schedule, std::int64_t step, const backend::Totals& totals) {
  std::ostringstream line;
  line << "eval epoch=" << schedule.epochOf(step) << '/' << schedule.epochs() << std::fixed << std::setprecision(4)
       << " accuracy=" << totals.correct / totals.count << " eval_loss=" << totals.loss / totals.count;
  return line.str();
}

}  // namespace trainyard::train
