#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "worker/backend/cuda/runtime.h"
#include "worker/comm/device_module.h"

namespace trainyard::comm {

// Left alone, NCCL waits for a dead peer for ever, and the thread that called it may be blocked in the driver. So
// another thread watches, and ends the process: that frees the GPU as surely as ncclCommAbort, which may not run beside
// other calls, and no result of a broken collective can reach a checkpoint.
class Watchdog {
 public:
  Watchdog(int gpu, std::chrono::milliseconds timeout, Fatal fatal);
  ~Watchdog();

  // Called while collectives are outstanding; it throws if they have failed.
  void setHealthCheck(std::function<void()> check);

  // Starts the clock for calls that may block the host, unless it is running.
  void begin();
  // Keeps the clock running until the stream has done all that it holds now.
  void endAfter(cudaStream_t stream);

 private:
  struct Watch {
    Deadline deadline;
    backend::cuda::Event done;  // empty between begin() and endAfter()
  };

  void watch(int gpu);
  void inspect();

  std::chrono::milliseconds timeout_;
  Fatal fatal_;

  std::mutex mutex_;  // guards the members below
  std::condition_variable closed_;
  std::function<void()> healthCheck_;
  std::deque<Watch> watches_;
  std::vector<backend::cuda::Event> spareEvents_;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace trainyard::comm
