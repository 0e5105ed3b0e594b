#include "worker/run/signals.h"

#include <sys/signalfd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace trainyard::run {

Signals::Signals() {
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD}) sigaddset(&handled, signal);
  struct sigaction hangUp {};
  ::sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN) sigaddset(&handled, SIGHUP);  // respects nohup
  ::sigprocmask(SIG_BLOCK, &handled, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, children would leave no status
  std::signal(SIGPIPE, SIG_IGN);
  descriptor_ = Descriptor(::signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) throw std::system_error(errno, std::generic_category(), "cannot watch for signals");
}

std::vector<int> Signals::wait(std::vector<pollfd> descriptors, Time deadline) {
  using std::chrono::milliseconds;
  constexpr milliseconds kLongestSleep = std::chrono::hours(1);
  const auto left = std::clamp<Clock::duration>(deadline - Clock::now(), {}, kLongestSleep);
  descriptors.push_back({descriptor_.get(), POLLIN, 0});
  ::poll(descriptors.data(), descriptors.size(), static_cast<int>(std::chrono::ceil<milliseconds>(left).count()));

  std::vector<int> signals;
  signalfd_siginfo info{};
  while (descriptors.back().revents != 0 && ::read(descriptor_.get(), &info, sizeof info) > 0) {
    if (info.ssi_signo != SIGCHLD) signals.push_back(static_cast<int>(info.ssi_signo));
  }
  return signals;
}

bool Signals::asksToStop(int signal) { return signal == SIGTERM || signal == SIGINT; }

}  // namespace trainyard::run
