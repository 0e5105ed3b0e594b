#include "worker/data/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>

#include "worker/data/refusal.h"

namespace trainyard::data {
namespace {

constexpr std::size_t kBlock = 128 << 10;
constexpr int kMillisecondsToNoticeAStop = 50;

[[noreturn]] void failToRead(const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot read " + path.string());
}

void refuseOtherPacking(const std::filesystem::path& path, std::string_view start) {
  constexpr std::pair<std::string_view, const char*> kSignatures[] = {
      {"PK\3\4", "a ZIP archive, such as .xlsx or .npz"},
      {"\xFD"
       "7zXZ",
       "xz"},
      {"\x28\xB5\x2F\xFD", "Zstandard"},
      {"BZh91AY", "bzip2"},
      {"PAR1\x15", "Parquet"}};
  for (const auto& [signature, name] : kSignatures) {
    if (!start.starts_with(signature)) continue;
    refuse(path, std::string("is ") + name + "; unpack or export it to a plain or gzipped file");
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

ByteStream::ByteStream(std::filesystem::path path, std::stop_token stop)
    : path_(std::move(path)), stop_(std::move(stop)), file_(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (file_.number() < 0) failToRead(path_);
  if (is_fifo(path_) && flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    refuse(path_,
           "is a pipe that another rank reads, so each would get only a part; give each its own, with {replica} in "
           "the file's key");
  }
  while (input_.size() < 2 && readRaw(input_)) continue;
  refuseOtherPacking(path_, input_);
  if (!input_.starts_with("\x1F\x8B")) return;
  inflater_.emplace(path_, [this](std::string& block) {
    block.clear();
    readPlain(block);
  });
}

bool ByteStream::readMore(std::string& out) {
  if (!inflater_) return readPlain(out);
  const std::size_t before = out.size();
  out.resize(before + kBlock);
  out.resize(before + inflater_->readSome({reinterpret_cast<std::uint8_t*>(&out[before]), kBlock}));
  return out.size() > before;
}

bool ByteStream::readPlain(std::string& out) {
  if (input_.empty()) return readRaw(out);
  out += input_;
  input_.clear();
  return true;
}

bool ByteStream::readRaw(std::string& out) {
  while (!ended_) {
    if (stop_.stop_requested()) refuse(path_, "is no longer needed");
    // A pipe that has not had a writer yet reads as ended, but does not poll so.
    pollfd wanted{file_.number(), POLLIN, 0};
    if (poll(&wanted, 1, kMillisecondsToNoticeAStop) <= 0) continue;
    const std::size_t before = out.size();
    out.resize(before + kBlock);
    const ssize_t count = read(file_.number(), &out[before], kBlock);
    if (count < 0 && errno != EAGAIN && errno != EINTR) failToRead(path_);
    out.resize(before + std::max<ssize_t>(count, 0));
    if (count > 0) return true;
    ended_ = count == 0;
  }
  return false;
}

}  // namespace trainyard::data
