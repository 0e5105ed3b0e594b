#include "worker/formats/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace trainyard::formats {

Mapping Mapping::ofFile(const std::filesystem::path& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) throw std::system_error(error, "cannot read " + path.string());
  if (size == 0) return {nullptr, 0};

  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  error.assign(errno, std::generic_category());
  if (descriptor >= 0) close(descriptor);
  if (start == MAP_FAILED) throw std::system_error(error, "cannot read " + path.string());
  return {start, size};
}

Mapping Mapping::anonymous(std::size_t size) {
  if (size == 0) return {nullptr, 0};
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::runtime_error("out of memory for " + std::to_string(size) + " bytes");
  madvise(start, size, MADV_HUGEPAGE);  // only a hint: fewer faults while it fills, fewer TLB misses in a shuffle
  return {start, size};
}

void Mapping::Unmap::operator()(std::uint8_t* start) const { munmap(start, size); }

}  // namespace trainyard::formats
