#include "worker/comm/shared_sum.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <thread>

#include "worker/comm/peer_lost.h"

namespace trainyard::comm {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kValuesPerRound = 1 << 19;
// Ranks mostly arrive within this of each other, and a core that has gone to sleep is slow to wake.
constexpr auto kEagerWait = 3ms;

struct flock lockOf(int rank) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = rank, .l_len = 1};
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
  std::unique_ptr<SharedSum> shared(new SharedSum(group, rendezvous.world().peerTimeout));
  const bool mapped = rendezvous.world().localSize > 1 && shared->map(offer.substr(0, space), offer.substr(space + 1));
  rendezvous.set(prefix + std::to_string(group.rank), mapped ? "yes" : "no");
  for (int rank = 0; rank < group.size; ++rank) {
    if (rendezvous.get(prefix + std::to_string(rank)) != "yes") return nullptr;
  }
  return shared;
}

SharedSum::SharedSum(const Group& group, std::chrono::milliseconds timeout)
    : rank_(group.rank), size_(group.size), cellSize_(kValuesPerRound / group.size), timeout_(timeout) {}

// The name tells rank 0's file from whatever has that process and descriptor number in another pod.
bool SharedSum::map(const std::string& path, const std::string& name) {
  const auto isIt = [&](const std::string& link) {
    std::error_code error;
    return std::filesystem::read_symlink(link, error).string().starts_with("/memfd:" + name);
  };
  file_ = Descriptor(isIt(path) ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  const std::size_t bytes = size_ * (sizeof(Seat) + kValuesPerRound * sizeof(float));
  struct flock own = lockOf(rank_);
  if (!isIt("/proc/self/fd/" + std::to_string(file_.get())) || ::fcntl(file_.get(), F_OFD_SETLK, &own) != 0 ||
      ::ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0) {
    return false;
  }
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) return false;
  seats_.reset(static_cast<Seat*>(memory), [bytes](Seat* start) { ::munmap(start, bytes); });
  return true;
}

bool SharedSum::isAlive(int rank) const {
  struct flock theirs = lockOf(rank);
  return ::fcntl(file_.get(), F_OFD_GETLK, &theirs) != 0 || theirs.l_type != F_UNLCK;
}

// Returns once all ranks have called it.
void SharedSum::meet() {
  const std::uint64_t number = ++seats_.get()[rank_].meetings;
  const auto began = std::chrono::steady_clock::now();
  for (int rank = 0; rank < size_; ++rank) {
    const auto arrived = [&] { return seats_.get()[rank].meetings >= number; };
    while (!arrived()) {
      const auto waited = std::chrono::steady_clock::now() - began;
      if (waited < kEagerWait) {
        std::this_thread::yield();
        continue;
      }
      if (!isAlive(rank) && !arrived()) throw PeerLost("a rank of this node has ended");
      if (waited > timeout_) throw PeerLost("Timed out waiting for a rank of this node");
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 32, 10ms));
    }
  }
}

float* SharedSum::cell(int writer, int owner) const {
  return reinterpret_cast<float*>(seats_.get() + size_) + (std::ptrdiff_t{writer} * size_ + owner) * cellSize_;
}

// Each cell is written before one of the two meetings and read before the other, so the next round may begin at once.
void SharedSum::sum(std::span<float> values) {
  for (std::span<float> rest = values; !rest.empty();) {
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
