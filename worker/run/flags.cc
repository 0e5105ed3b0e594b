#include "worker/run/flags.h"

#include <charconv>

namespace trainyard::run {

std::optional<std::string> FlagReader::next() {
  if (next_ >= words_.size() || !words_[next_].starts_with('-')) return std::nullopt;
  const std::string& word = words_[next_++];
  if (word == "--") return std::nullopt;
  const auto equals = word.find('=');
  flag_ = word.substr(0, equals);
  attached_.reset();
  if (equals != std::string::npos) attached_ = word.substr(equals + 1);
  return flag_;
}

std::string FlagReader::value() {
  if (attached_) return *attached_;
  if (next_ >= words_.size() || words_[next_] == "--") throw UsageError(flag_ + " needs a value");
  return words_[next_++];
}

Words FlagReader::rest() const { return {words_.begin() + static_cast<std::ptrdiff_t>(next_), words_.end()}; }

int parseInteger(const std::string& source, std::string_view text, int least, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    throw UsageError(source + " is \"" + std::string(text) + "\"; give a whole number from " + std::to_string(least) +
                     " to " + std::to_string(most));
  }
  return number;
}

std::string_view baseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace trainyard::run
