#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "worker/run/clock.h"

namespace trainyard::run {

struct Line {
  std::string text;
  Time time;  // when it was read
};

using Lines = std::vector<Line>;

// A process's latest output. It is kept in the batches in which it came, and only split when somebody asks.
class LogTail {
 public:
  explicit LogTail(std::size_t bytes) : capacity_(bytes) {}

  void add(const std::string& wholeLines, Time now);

  // Without blank lines and colour codes.
  Lines lines() const;

 private:
  std::size_t capacity_;
  std::size_t size_ = 0;
  std::deque<Line> batches_;
};

}  // namespace trainyard::run
