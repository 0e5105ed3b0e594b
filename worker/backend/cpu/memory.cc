#include "worker/backend/cpu/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace trainyard::backend::cpu {

void Unmap::operator()(void* start) const { munmap(start, bytes); }

Pages mapPages(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    throw std::runtime_error("out of memory for a tensor of " + std::to_string(bytes) + " bytes");
  return {start, Unmap{bytes}};
}

}  // namespace trainyard::backend::cpu
