#include "worker/run/log_tail.h"

#include <re2/re2.h>

#include <algorithm>

namespace trainyard::run {
namespace {

// Counting a batch's own size bounds the memory when batches are tiny.
std::size_t weight(const Line& batch) { return batch.text.size() + sizeof batch; }

}  // namespace

void LogTail::add(const std::string& wholeLines, Time now) {
  size_ += weight(batches_.emplace_back(Line{wholeLines, now}));
  while (size_ - weight(batches_.front()) >= capacity_) {
    size_ -= weight(batches_.front());
    batches_.pop_front();
  }
}

Lines LogTail::lines() const {
  static const RE2 kColour(R"(\x1b\[[0-9;?]*[A-Za-z])", RE2::Latin1);
  Lines lines;
  for (const auto& [batch, time] : batches_) {
    for (std::size_t at = 0; at < batch.size();) {
      const std::size_t end = std::min(batch.find_first_of("\r\n", at), batch.size());
      std::string text = batch.substr(at, end - at);
      if (text.find('\x1b') != std::string::npos) RE2::GlobalReplace(&text, kColour, "");
      text.erase(text.find_last_not_of(" \t") + 1);
      if (!text.empty()) lines.push_back({std::move(text), time});
      at = end + 1;
    }
  }
  return lines;
}

}  // namespace trainyard::run
