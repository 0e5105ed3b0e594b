#pragma once

#include <string_view>

#include "worker/data/byte_stream.h"
#include "worker/data/refusal.h"

namespace trainyard::data {

// The lines of UTF-8 text, ended by LF, CRLF or CR. Throws, naming the line, on any other encoding.
class Lines {
 public:
  explicit Lines(const std::filesystem::path& path, std::stop_token stop = {}) : stream_(path, std::move(stop)) {}

  // Moves to the next line. False at the end.
  bool next();
  // Makes the next line a part of this one, with the line ending between them. False at the end.
  bool extend();

  // Without its ending or a byte order mark. Valid until the next move.
  std::string_view text() const { return std::string_view(buffer_).substr(start_, end_ - start_); }
  bool hasEnding() const { return next_ > end_; }
  // Of text(), in the inflated file.
  std::int64_t offset() const { return dropped_ + static_cast<std::int64_t>(start_); }
  Place place() const { return {stream_.path(), line_}; }

 private:
  bool readMore();
  void checkEncoding(std::string_view line) const;

  ByteStream stream_;
  std::string buffer_;
  std::int64_t dropped_ = 0;  // the bytes before the buffer
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t next_ = 0;
  std::int64_t line_ = 0;
  std::int64_t linesRead_ = 0;
};

// Without white space, no-break spaces included, at either end.
std::string_view trimmed(std::string_view text);
// Trimmed and in lower case, to compare names.
std::string folded(std::string_view name);

}  // namespace trainyard::data
