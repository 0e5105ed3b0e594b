#include "worker/formats/gzip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace trainyard::formats {
namespace {

constexpr std::size_t kInputBlock = 256 << 10;
constexpr std::size_t kLargestOutputBlock = 1 << 30;  // ISA-L counts in 32 bits

GzipReader::Source sourceOf(const std::filesystem::path& path) {
  return [path, file = std::make_shared<std::ifstream>(path, std::ios::binary)](std::string& block) {
    block.resize(kInputBlock);
    file->read(block.data(), std::ssize(block));
    if (file->bad() || !file->is_open()) throw std::runtime_error("cannot read " + path.string());
    block.resize(file->gcount());
  };
}

}  // namespace

bool looksGzipped(std::span<const std::uint8_t> start) {
  return start.size() >= 2 && start[0] == 0x1F && start[1] == 0x8B;
}

std::uint32_t checksum(std::span<const std::uint8_t> bytes, std::uint32_t crc) {
  return crc32_gzip_refl(crc, bytes.data(), bytes.size());
}

GzipReader::GzipReader(const std::filesystem::path& path) : GzipReader(path, sourceOf(path)) {}

GzipReader::GzipReader(std::filesystem::path path, Source source)
    : path_(std::move(path)), source_(std::move(source)), state_(std::make_unique<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_GZIP;
}

GzipReader::~GzipReader() = default;

std::size_t GzipReader::read(std::span<std::uint8_t> out) {
  std::size_t done = 0;
  while (const std::size_t more = readSome(out.subspan(done))) done += more;
  return done;
}

std::size_t GzipReader::readSome(std::span<std::uint8_t> out) {
  std::size_t written = 0;
  while (written == 0 && !out.empty()) {
    const bool hasInput = state_->avail_in > 0 || refill();
    if (state_->block_state == ISAL_BLOCK_FINISH) {
      if (!hasInput) break;
      isal_inflate_reset(state_.get());  // a file may be several gzip members in a row
      state_->crc_flag = ISAL_GZIP;
    }
    state_->next_out = out.data();
    state_->avail_out = std::min(out.size(), kLargestOutputBlock);
    const int status = isal_inflate(state_.get());
    written = state_->next_out - out.data();
    const bool starved = !hasInput && written == 0 && state_->block_state != ISAL_BLOCK_FINISH;
    if (status != ISAL_DECOMP_OK || starved) {
      throw std::runtime_error(path_.string() + " is " + (starved ? "cut short" : "damaged") +
                               " and cannot be inflated; copy it again");
    }
  }
  return written;
}

bool GzipReader::refill() {
  source_(input_);
  state_->next_in = reinterpret_cast<std::uint8_t*>(input_.data());
  state_->avail_in = input_.size();
  return state_->avail_in > 0;
}

}  // namespace trainyard::formats
