#pragma once

#include <functional>
#include <map>

#include "worker/config/model.h"
#include "worker/data/refusal.h"

namespace trainyard::data {

// The folder of model.weights, which may be a file in it. Empty without weights.
std::filesystem::path weightsFolder(const config::Model& model);

// Turns labels into the model's classes. Numbers are taken as they are. Words are numbered as the config.json or
// columns.json beside the weights has them or, failing that, in sorted order.
class Labels {
 public:
  // Returns whether to go on.
  using Visit = std::function<bool(std::string_view label, const Place&)>;

  // Knows the words of that file alone.
  explicit Labels(const config::Model& model);

  // Takes the words that `scan` visits; at a first label that is a number it stops. Unless they are the training
  // split's, they can only be numbered if every class is among them.
  void learn(const std::function<void(const Visit&)>& scan, bool fromTraining);

  // By class. Empty if the labels are numbers.
  const std::vector<std::string>& names() const { return names_; }

  // Both throw if there is no such class.
  std::int32_t classOf(std::string_view label, const Place& place) const;
  std::int32_t classOf(double label, const Place& place) const;

 private:
  [[noreturn]] void refuseCount(const std::string& found, std::int64_t needed) const;

  std::int64_t classes_;
  bool transformer_;
  bool learnedWords_ = false;
  std::vector<std::string> names_;
  std::map<std::string, std::int32_t, std::less<>> classOfWord_;
};

}  // namespace trainyard::data
