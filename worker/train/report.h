// The lines that rank 0 prints. The operator reads them by regex, so add fields but never rename one.
#pragma once

#include <chrono>
#include <string>

#include "worker/backend/arithmetic.h"
#include "worker/train/schedule.h"

namespace trainyard::train {

// Whole and at once, from any thread.
void printLine(const std::string& line);

// `totals` and `elapsed` are those of the steps since the last such line.
std::string trainLine(const Schedule& schedule, std::int64_t step, double lr, const backend::Totals& totals,
                      std::chrono::duration<double> elapsed);

std::string evalLine(const Schedule& schedule, std::int64_t step, const backend::Totals& totals);

}  // namespace trainyard::train
