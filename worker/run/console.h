#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace trainyard::run {

// This process's stdout and stderr. A thread does the writing, so that a reader who stalls cannot hold up a stop.
// Any thread may call it.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();  // drops what has not been written

  void write(int stream, std::string wholeLines);

  // One line of trainyard-run's own, on stderr.
  void say(const std::string& text);

  // Whoever can wait should add nothing now.
  bool backedUp() const;

  // Whether everything was written in time.
  bool flush(std::chrono::milliseconds limit);

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;  // shared with the thread, which may be stuck in a write when this is destroyed
};

}  // namespace trainyard::run
