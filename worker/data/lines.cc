#include "worker/data/lines.h"

#include <algorithm>

#include "worker/text/unicode.h"

namespace trainyard::data {
namespace {

constexpr std::size_t kLongestLine = 256 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

bool Lines::next() {
  start_ = end_ = next_;
  line_ = linesRead_ + 1;
  if (!extend()) return false;
  if (line_ == 1 && text().starts_with(kByteOrderMark)) start_ += kByteOrderMark.size();
  return true;
}

bool Lines::extend() {
  std::size_t length = 0;
  do {
    const char* line = buffer_.data() + next_;
    const char* end = buffer_.data() + buffer_.size();
    length = std::find_if(line + length, end, [](char byte) { return byte == '\n' || byte == '\r'; }) - line;
  } while (next_ + length == buffer_.size() && readMore());
  if (next_ == buffer_.size()) return false;
  if (next_ + length + 1 == buffer_.size() && buffer_.back() == '\r') readMore();

  ++linesRead_;
  checkEncoding(std::string_view(buffer_).substr(next_, length));
  end_ = next_ + length;
  next_ = std::min(buffer_.size(), end_ + (buffer_.compare(end_, 2, "\r\n") == 0 ? 2 : 1));
  return true;
}

bool Lines::readMore() {
  buffer_.erase(0, start_);
  dropped_ += static_cast<std::int64_t>(start_);
  end_ -= start_;
  next_ -= start_;
  start_ = 0;
  if (buffer_.size() > kLongestLine) refuse(place(), "is longer than 256 MiB; break it, or close its quote");
  return stream_.readMore(buffer_);
}

void Lines::checkEncoding(std::string_view line) const {
  const Place here{stream_.path(), linesRead_};
  if (linesRead_ == 1 && (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF"))) {
    refuse(here.file, "is UTF-16 or UTF-32; save it as UTF-8");
  }
  if (line.find('\0') != line.npos) refuse(here, "has a zero byte, so it is UTF-16 or not text; save it as UTF-8");
  if (!text::validUtf8(line)) refuse(here, "is not UTF-8; save the file as UTF-8");
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto isSpace = [](char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); };
  while (!text.empty() && (isSpace(text[0]) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(isSpace(text[0]) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (isSpace(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(isSpace(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string folded(std::string_view name) {
  return text::validUtf8(name) ? text::lowerCase(trimmed(name)) : std::string(name);
}

}  // namespace trainyard::data
