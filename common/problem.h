#pragma once

#include <string>
#include <vector>

namespace trainyard {

// One thing wrong with a user's document.
struct Problem {
  std::string field;    // a path such as "train.optimizer.lr" or "spec.inputs[0].name"
  std::string message;  // what was found, and the way out

  std::string text() const { return field.empty() ? message : field + ": " + message; }
};

using Problems = std::vector<Problem>;

}  // namespace trainyard
