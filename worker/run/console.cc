#include "worker/run/console.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string_view>
#include <thread>

namespace trainyard::run {
namespace {

constexpr std::size_t kBacklogBytes = 1 << 20;

void writeAll(int stream, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(stream, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{stream, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return;  // nobody reads any more, which is no reason to stop training
    }
  }
}

}  // namespace

struct Console::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<int, std::string>> batches;
  std::size_t unwritten = 0;
  bool closed = false;

  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return closed || !batches.empty(); });
      if (closed) return;
      const auto [stream, text] = std::move(batches.front());
      batches.pop_front();
      lock.unlock();
      writeAll(stream, text);
      lock.lock();
      unwritten -= text.size();
      changed.notify_all();
    }
  }
};

Console::Console() : queue_(std::make_shared<Queue>()) {
  std::thread([queue = queue_] { queue->serve(); }).detach();
}

Console::~Console() {
  const std::lock_guard lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void Console::write(int stream, std::string wholeLines) {
  const std::lock_guard lock(queue_->mutex);
  queue_->unwritten += wholeLines.size();
  queue_->batches.emplace_back(stream, std::move(wholeLines));
  queue_->changed.notify_all();
}

void Console::say(const std::string& text) { write(STDERR_FILENO, "trainyard-run: " + text + "\n"); }

bool Console::backedUp() const {
  const std::lock_guard lock(queue_->mutex);
  return queue_->unwritten > kBacklogBytes;
}

bool Console::flush(std::chrono::milliseconds limit) {
  std::unique_lock lock(queue_->mutex);
  return queue_->changed.wait_for(lock, limit, [&] { return queue_->unwritten == 0; });
}

}  // namespace trainyard::run
