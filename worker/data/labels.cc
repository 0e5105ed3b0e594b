#include "worker/data/labels.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "worker/data/data.h"
#include "worker/data/json_values.h"
#include "worker/data/table.h"

namespace trainyard::data {
namespace {

// Beyond the classes, so that a column of free text is refused before it fills the memory.
constexpr std::int64_t kSpareWords = 10'000;

std::optional<double> asNumber(std::string_view label) {
  if (label.ends_with(",0")) label.remove_suffix(2);
  const auto number = parseNumber(label);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string_view present(std::string_view label, const Place& place) {
  label = trimmed(label);
  if (label.empty()) refuse(place, "has no label; fill it in, or remove the row");
  return label;
}

}  // namespace

std::filesystem::path weightsFolder(const config::Model& model) {
  if (model.weights.empty()) return {};
  std::error_code error;
  const std::filesystem::path weights = model.weights;
  return is_directory(weights, error) ? weights : absolute(weights).parent_path();
}

Labels::Labels(const config::Model& model)
    : classes_(model.classes()), transformer_(std::holds_alternative<config::Transformer>(model.architecture)) {
  if (!model.weights.empty())
    names_ = readLabelNames(weightsFolder(model) / (transformer_ ? "config.json" : kColumnsFile));
  if (std::ssize(names_) != classes_) names_.clear();
  for (std::int32_t i = 0; i < std::ssize(names_); ++i) classOfWord_[names_[i]] = i;
}

void Labels::learn(const std::function<void(const Visit&)>& scan, bool fromTraining) {
  std::set<std::string, std::less<>> words;
  std::filesystem::path file;
  scan([&](std::string_view label, const Place& place) {
    label = present(label, place);
    if (words.contains(label)) return true;
    if (asNumber(label)) {
      if (words.empty()) return false;
      refuse(place, "has the label " + inQuotes(label) + " after words such as " + inQuotes(*words.begin()) +
                        "; use only words or only numbers");
    }
    file = place.file;
    words.emplace(label);
    return std::ssize(words) < classes_ + kSpareWords;
  });
  const std::vector<std::string> sorted(words.begin(), words.end());
  const std::string found = file.string() + " has " + counted(words.size(), "label") + " (" + listing(sorted) + ")";
  if (std::ssize(words) > classes_) refuseCount(found, std::ssize(words));

  learnedWords_ = !words.empty();
  std::set<std::int32_t> known;
  std::map<std::string, std::int32_t> named;
  for (std::int32_t number = 0; const std::string& name : names_) named.emplace(folded(name), number++);
  for (const std::string& word : words) {
    const auto name = named.find(folded(word));
    if (name != named.end()) known.insert(classOfWord_.emplace(word, name->second).first->second);
  }
  if (learnedWords_ && known.size() == words.size()) return;
  if (learnedWords_ && !fromTraining && std::ssize(words) < classes_) {
    throw std::runtime_error(found + " of the model's " + std::to_string(classes_) +
                             ", so their numbers are not known; add the training split, or number the labels");
  }
  names_ = sorted;
  classOfWord_.clear();
  for (std::int32_t i = 0; i < std::ssize(names_); ++i) classOfWord_[names_[i]] = i;
  while (learnedWords_ && std::ssize(names_) < classes_) names_.push_back("LABEL_" + std::to_string(names_.size()));
}

std::int32_t Labels::classOf(std::string_view label, const Place& place) const {
  label = present(label, place);
  if (const auto found = classOfWord_.find(label); found != classOfWord_.end()) return found->second;
  if (const auto number = asNumber(label); number && !learnedWords_) return classOf(*number, place);
  refuse(place, "has the label " + inQuotes(label) +
                    (names_.empty() ? ", not a number from 0; words serve only if all labels are words, and not with "
                                      "dataset.streaming"
                                    : ", which is not among " + listing(names_) + "; correct it, or remove the row"));
}

std::int32_t Labels::classOf(double label, const Place& place) const {
  if (!(label >= 0 && label < INT32_MAX) || label != std::floor(label)) {
    std::string text = std::to_string(label);
    if (text.ends_with(".000000")) text.erase(text.find('.'));
    refuse(place, "has the label " + text + "; number the classes 0, 1, 2 and so on");
  }
  const auto number = static_cast<std::int32_t>(label);
  if (number >= classes_) refuseCount(place.text() + " has the label " + std::to_string(number), number + 1);
  return number;
}

void Labels::refuseCount(const std::string& found, std::int64_t needed) const {
  const std::string classes = std::to_string(classes_);
  throw std::runtime_error((transformer_
                                ? "model.num_labels: is " + classes + " but " + found + "; set it to "
                                : "model.layers: ends with " + classes + " classes but " + found + "; end it with ") +
                           std::to_string(needed));
}

}  // namespace trainyard::data
