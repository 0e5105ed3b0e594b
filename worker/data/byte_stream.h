#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "worker/formats/gzip.h"

namespace trainyard::data {

// An open file, closed in the end.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// A file or a named pipe from start to end, inflated if it is gzipped. Throws, naming the file.
class ByteStream {
 public:
  // A requested stop makes reading throw, even while it waits for a pipe's writer.
  explicit ByteStream(std::filesystem::path path, std::stop_token stop = {});

  const std::filesystem::path& path() const { return path_; }

  // Appends at least one byte to `out`, or returns false at the end.
  bool readMore(std::string& out);

 private:
  bool readRaw(std::string& out);
  bool readPlain(std::string& out);

  std::filesystem::path path_;
  std::stop_token stop_;
  Descriptor file_;
  bool ended_ = false;
  std::string input_;  // read from the file, but not passed on
  std::optional<formats::GzipReader> inflater_;
};

}  // namespace trainyard::data
