#pragma once

#include <ucontext.h>

#include <cstddef>

namespace trainyard::emulator {

// A function on a stack of its own, which runs only while another waits for it. It never ends.
class Fiber {
 public:
  explicit Fiber(void (*function)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Returns when the fiber pauses. Fibers do not resume each other.
  void resume();
  static void pause();

 private:
  struct Context {
    void* registers[5] = {};
    const void* stack = nullptr;
    std::size_t stackBytes = 0;
  };

  static void enter();
  static void transfer(Context& from, Context& to, const ucontext_t* start);

  static Context host_;
  static Fiber* running_;

  void (*function_)();
  Context context_;
  ucontext_t start_{};
  bool started_ = false;
};

}  // namespace trainyard::emulator
