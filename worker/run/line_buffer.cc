#include "worker/run/line_buffer.h"

#include <algorithm>

namespace trainyard::run {

std::string LineBuffer::add(std::string_view bytes) {
  std::string lines;
  lines.reserve(partial_.size() + bytes.size());
  // Both searches are memchr, and each passes over a byte once.
  std::size_t newline = bytes.find('\n');
  std::size_t carriageReturn = bytes.find('\r');
  for (std::size_t at = 0; at < bytes.size();) {
    if (newline < at) newline = bytes.find('\n', at);
    if (carriageReturn < at) carriageReturn = bytes.find('\r', at);
    const std::size_t end = std::min({newline, carriageReturn, bytes.size()});
    const std::size_t room = kLongestLine - partial_.size();
    partial_.append(bytes.substr(at, std::min(end - at, room)));
    if (end - at > room) {
      endLine('\n', lines);
      at += room;
    } else {
      if (end < bytes.size()) endLine(bytes[end], lines);
      at = end + 1;
    }
  }
  return lines;
}

std::string LineBuffer::finish() {
  std::string line;
  if (!partial_.empty()) endLine('\n', line);
  return line;
}

void LineBuffer::endLine(char ending, std::string& lines) {
  if (keepReturns_) {
    lines.append(partial_).push_back(ending);
  } else if (!partial_.empty() || (ending == '\n' && !afterReturn_)) {
    lines.append(partial_).push_back('\n');
  }
  afterReturn_ = ending == '\r' && (afterReturn_ || !partial_.empty());
  partial_.clear();
}

}  // namespace trainyard::run
