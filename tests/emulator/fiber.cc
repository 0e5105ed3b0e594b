// swapcontext() makes a system call each time, and a shuffle takes 64 switches. So a ucontext only starts a fiber, and
// the compiler's own setjmp does the rest.
#include "tests/emulator/fiber.h"

#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

#include <new>
#include <utility>

namespace trainyard::emulator {
namespace {

// Enough for AddressSanitizer to write its report. Only the pages that are touched cost anything.
constexpr std::size_t kStackBytes = 260 << 10;

[[gnu::noinline, noreturn]] void jump(void** registers) { __builtin_longjmp(registers, 1); }

}  // namespace

Fiber::Context Fiber::host_;
Fiber* Fiber::running_ = nullptr;

Fiber::Fiber(void (*function)()) : function_(function) {
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  context_.stack = stack;
  context_.stackBytes = kStackBytes;
  getcontext(&start_);
  start_.uc_stack.ss_sp = stack;
  start_.uc_stack.ss_size = kStackBytes;
  makecontext(&start_, enter, 0);
}

Fiber::~Fiber() { munmap(const_cast<void*>(context_.stack), kStackBytes); }

void Fiber::resume() {
  running_ = this;
  transfer(host_, context_, std::exchange(started_, true) ? nullptr : &start_);
}

void Fiber::pause() { transfer(running_->context_, host_, nullptr); }

void Fiber::enter() {
  __sanitizer_finish_switch_fiber(nullptr, &host_.stack, &host_.stackBytes);
  running_->function_();
}

[[gnu::noinline]] void Fiber::transfer(Context& from, Context& to, const ucontext_t* start) {
  void* fakeStack = nullptr;
  __sanitizer_start_switch_fiber(&fakeStack, to.stack, to.stackBytes);
  if (__builtin_setjmp(from.registers) == 0) {
    if (start) setcontext(start);
    jump(to.registers);
  }
  __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
}

}  // namespace trainyard::emulator
