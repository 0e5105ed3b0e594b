#include "worker/data/storage.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "worker/formats/gzip.h"
#include "worker/formats/mapping.h"

namespace trainyard::data {
namespace {

Bytes map(const std::filesystem::path& path) {
  const auto mapping = std::make_shared<formats::Mapping>(formats::Mapping::ofFile(path));
  return {mapping->text(), mapping};
}

std::string temporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder && *folder ? folder : "/tmp";
}

[[noreturn]] void failToWrite() {
  const int error = errno;
  throw std::runtime_error("cannot write the prepared data to " + temporaryFolder() + ": " +
                           std::generic_category().message(error) +
                           "; set TMPDIR to a folder with room, or set dataset.streaming");
}

}  // namespace

void Spool::flush() {
  if (!file_) {
    std::string name = temporaryFolder() + "/trainyard-data-XXXXXX";
    file_ = std::make_unique<Descriptor>(mkostemp(name.data(), O_CLOEXEC));
    if (file_->number() < 0) failToWrite();
    unlink(name.c_str());
  }
  for (std::string_view rest = pending_; !rest.empty();) {
    const ssize_t count = write(file_->number(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR) failToWrite();
    if (count > 0) rest.remove_prefix(count);
  }
  pending_.clear();
}

Bytes Spool::finish() && {
  if (!file_) {
    const auto bytes = std::make_shared<std::string>(std::move(pending_));
    return {*bytes, bytes};
  }
  flush();
  return map("/proc/self/fd/" + std::to_string(file_->number()));
}

Bytes mapInflated(const std::filesystem::path& path) {
  ByteStream stream(path);
  if (Bytes plain = map(path); !formats::looksGzipped(plain.as<std::uint8_t>())) return plain;
  Spool spool;
  for (std::string block; stream.readMore(block); block.clear()) spool.append(block.data(), block.size());
  return std::move(spool).finish();
}

std::uint32_t checksumOf(std::string_view bytes, std::uint32_t before) {
  return formats::checksum(Bytes{bytes}.as<std::uint8_t>(), before);
}

std::uint32_t checksumOfStart(std::string_view bytes, std::uint32_t before) {
  return checksumOf(bytes.substr(0, 1 << 20), before);
}

}  // namespace trainyard::data
