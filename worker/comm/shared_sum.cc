#include "worker/comm/shared_sum.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <span>

#include "common/descriptor.h"

namespace trainyard::comm {
namespace {

constexpr std::size_t kValuesPerRound = 1 << 19;

std::size_t bytesFor(const Group& group) { return group.size * kValuesPerRound * sizeof(float); }

// The name tells rank 0's file from whatever has that process and descriptor number in another pod.
std::shared_ptr<std::byte> mapShared(const std::string& path, const std::string& name, std::size_t bytes) {
  const auto isIt = [&](const std::string& link) {
    std::error_code error;
    return std::filesystem::read_symlink(link, error).string().starts_with("/memfd:" + name);
  };
  const Descriptor file(isIt(path) ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (!isIt("/proc/self/fd/" + std::to_string(file.get())) || ::ftruncate(file.get(), static_cast<off_t>(bytes)) != 0)
    return nullptr;
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { ::munmap(start, bytes); }};
}

}  // namespace

std::unique_ptr<SharedSum> SharedSum::open(Rendezvous& rendezvous, const Group& group) {
  const std::string prefix = "shared/" + group.name + "/";
  Descriptor file;  // it has no name in any folder, so no crash leaves it behind
  if (group.rank == 0) {
    std::random_device random;
    const std::string name = "trainyard-" + std::to_string(random()) + "-" + std::to_string(random());
    file = Descriptor(::memfd_create(name.c_str(), MFD_CLOEXEC));
    rendezvous.set(prefix + "file",
                   "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(file.get()) + " " + name);
  }
  const std::string offer = rendezvous.get(prefix + "file");
  const std::size_t space = offer.find(' ');
  std::shared_ptr<std::byte> memory;
  if (rendezvous.world().localSize > 1)
    memory = mapShared(offer.substr(0, space), offer.substr(space + 1), bytesFor(group));
  rendezvous.set(prefix + std::to_string(group.rank), memory ? "yes" : "no");
  for (int rank = 0; rank < group.size; ++rank) {
    if (rendezvous.get(prefix + std::to_string(rank)) != "yes") return nullptr;
  }
  return std::make_unique<SharedSum>(group, std::move(memory));
}

SharedSum::SharedSum(const Group& group, std::shared_ptr<std::byte> memory)
    : rank_(group.rank), size_(group.size), cellSize_(kValuesPerRound / group.size), memory_(std::move(memory)) {}

float* SharedSum::cell(int writer, int owner) const {
  return reinterpret_cast<float*>(memory_.get()) + (std::ptrdiff_t{writer} * size_ + owner) * cellSize_;
}

// Each cell is written before one of the two meetings and read before the other, so the next round may begin at once.
void SharedSum::sum(float* values, std::size_t count, const std::function<void()>& meet) {
  for (std::span<float> rest(values, count); !rest.empty();) {
    const std::span<float> round = rest.first(std::min(rest.size(), cellSize_ * size_));
    rest = rest.subspan(round.size());
    const auto partOf = [&](int owner) {
      const std::size_t begin = round.size() * owner / size_;
      return round.subspan(begin, round.size() * (owner + 1) / size_ - begin);
    };
    for (int owner = 0; owner < size_; ++owner) {
      if (owner != rank_) std::ranges::copy(partOf(owner), cell(rank_, owner));
    }
    meet();
    float* own = partOf(rank_).data();
    const std::size_t length = partOf(rank_).size();
    for (int writer = 0; writer < size_; ++writer) {
      if (writer == rank_) continue;
      const float* theirs = cell(writer, rank_);
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) own[i] += theirs[i];
    }
    std::copy_n(own, length, cell(rank_, rank_));
    meet();
    for (int owner = 0; owner < size_; ++owner) {
      if (owner != rank_) std::copy_n(cell(owner, owner), partOf(owner).size(), partOf(owner).data());
    }
  }
}

}  // namespace trainyard::comm
