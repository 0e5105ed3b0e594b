#include "tests/emulator/block.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <vector>

#include "tests/emulator/fiber.h"

namespace trainyard::emulator {
namespace {

// The least that any supported GPU has.
constexpr std::size_t kMostStaticShared = 48 << 10;
constexpr std::size_t kMostShared = 64 << 10;

enum class State { Ready, AtWarp, AtBlock, Done };

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
};

void threadMain();

struct Thread {
  Fiber fiber{threadMain};
  dim3 index;
  State state = State::Done;
  Site site;
  void (*step)(const Lanes&) = nullptr;
  void* brought = nullptr;
  std::vector<Copy> copies;
};

struct Shared {
  const void* key;
  std::size_t bytes;
  std::unique_ptr<char, decltype(&std::free)> start;
};

const std::function<void()>* currentKernel = nullptr;
Thread* currentThread = nullptr;
std::vector<Shared> sharedOfBlock;
std::size_t dynamicBytes = 0;

void threadMain() {
  while (true) {
    (*currentKernel)();
    if (!currentThread->copies.empty()) fail("a thread ended before its copies did", Site());
    currentThread->state = State::Done;
    Fiber::pause();
  }
}

void waitAt(State state, const Site& site) {
  currentThread->state = state;
  currentThread->site = site;
  Fiber::pause();
}

// Until its lanes are done or at a barrier.
void runWarp(Thread* const* lanes, int count, bool backwards) {
  while (true) {
    const Thread* waiting = nullptr;
    for (int i = 0; i < count; ++i) {
      currentThread = lanes[backwards ? count - 1 - i : i];
      threadIdx = currentThread->index;
      if (currentThread->state == State::Ready) currentThread->fiber.resume();
      if (currentThread->state == State::AtWarp) waiting = currentThread;
    }
    if (!waiting) return;

    Lanes brought;
    for (int i = 0; i < kLanes; ++i) {
      if (i >= count || lanes[i]->state != State::AtWarp || lanes[i]->step != waiting->step ||
          lanes[i]->site != waiting->site) {
        fail("not all lanes of a warp came to this operation", waiting->site);
      }
      brought[i] = lanes[i]->brought;
      lanes[i]->state = State::Ready;
    }
    waiting->step(brought);
  }
}

void runBlock(const std::vector<Thread*>& threads, bool backwards) {
  sharedOfBlock.clear();
  const auto count = static_cast<int>(threads.size());
  const int warps = (count + kLanes - 1) / kLanes;
  while (true) {
    for (Thread* thread : threads) thread->state = State::Ready;
    for (int i = 0; i < warps; ++i) {
      const int first = (backwards ? warps - 1 - i : i) * kLanes;
      runWarp(&threads[first], std::min(kLanes, count - first), backwards);
    }
    const auto waiting = std::ranges::find(threads, State::AtBlock, &Thread::state);
    if (waiting == threads.end()) return;
    for (const Thread* thread : threads) {
      if (thread->state != State::AtBlock || thread->site != (*waiting)->site) {
        fail("not all threads of a block came to this barrier", (*waiting)->site);
      }
    }
  }
}

}  // namespace

void fail(const char* what, const Site& site) {
  std::fprintf(stderr, "%s:%d: %s (block %u, %u)\n", site.file, site.line, what, blockIdx.x, blockIdx.y);
  std::abort();
}

void runGrid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel) {
  static std::deque<Thread> pool;
  static bool backwards = false;
  currentKernel = &kernel;
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  dynamicBytes = config.dynamicSmemBytes;

  std::vector<Thread*> threads;
  for (unsigned i = 0; i < blockDim.x * blockDim.y; ++i) {
    threads.push_back(i < pool.size() ? &pool[i] : &pool.emplace_back());
    threads.back()->index = {i % blockDim.x, i / blockDim.x, 0};
  }
  for (blockIdx = {0, 0, 0}; blockIdx.y < gridDim.y; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x, backwards = !backwards) runBlock(threads, backwards);
  }
}

void meetBlock(const Site& site) { waitAt(State::AtBlock, site); }

void meetWarp(void (*step)(const Lanes&), void* brought, const Site& site) {
  currentThread->step = step;
  currentThread->brought = brought;
  waitAt(State::AtWarp, site);
}

void* sharedMemory(const void* key, std::size_t bytes, std::size_t alignment) {
  std::size_t staticBytes = key == &dynamicBytes ? 0 : bytes;
  for (const Shared& shared : sharedOfBlock) {
    if (shared.key == key) return shared.start.get();
    if (shared.key != &dynamicBytes) staticBytes += shared.bytes;
  }
  if (staticBytes > kMostStaticShared || staticBytes + dynamicBytes > kMostShared) {
    fail("a block takes too much shared memory", Site());
  }
  void* start = nullptr;
  if (posix_memalign(&start, std::max(alignment, sizeof(void*)), bytes) != 0) fail("out of memory", Site());
  sharedOfBlock.push_back({key, bytes, {static_cast<char*>(start), std::free}});
  return std::memset(start, 0xFF, bytes);
}

void* dynamicSharedMemory() { return sharedMemory(&dynamicBytes, dynamicBytes, 16); }

bool isShared(const void* address) {
  return std::ranges::any_of(sharedOfBlock, [&](const Shared& shared) {
    return address >= shared.start.get() && address < shared.start.get() + shared.bytes;
  });
}

void startCopy(void* to, const void* from, std::size_t bytes) {
  std::memset(to, 0xFF, bytes);
  currentThread->copies.push_back({to, from, bytes});
}

void finishCopies() {
  for (const auto& [to, from, bytes] : currentThread->copies) {
    from ? std::memcpy(to, from, bytes) : std::memset(to, 0, bytes);
  }
  currentThread->copies.clear();
}

}  // namespace trainyard::emulator
