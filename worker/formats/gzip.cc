#include "worker/formats/gzip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <stdexcept>

namespace trainyard::formats {
namespace {

constexpr std::size_t kInputBlock = 256 << 10;
constexpr std::size_t kLargestOutputBlock = 1 << 30;  // ISA-L counts in 32 bits

}  // namespace

bool looksGzipped(std::span<const std::uint8_t> start) {
  return start.size() >= 2 && start[0] == 0x1F && start[1] == 0x8B;
}

std::uint32_t checksum(std::span<const std::uint8_t> bytes, std::uint32_t crc) {
  return crc32_gzip_refl(crc, bytes.data(), bytes.size());
}

GzipReader::GzipReader(const std::filesystem::path& path)
    : path_(path), file_(path, std::ios::binary), input_(kInputBlock), state_(std::make_unique<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_GZIP;
}

GzipReader::~GzipReader() = default;

std::size_t GzipReader::read(std::span<std::uint8_t> out) {
  std::size_t done = 0;
  while (done < out.size()) {
    const bool hasInput = state_->avail_in > 0 || refill();
    if (state_->block_state == ISAL_BLOCK_FINISH) {
      if (!hasInput) break;
      isal_inflate_reset(state_.get());  // a file may be several gzip members in a row
      state_->crc_flag = ISAL_GZIP;
    }
    state_->next_out = out.data() + done;
    state_->avail_out = std::min(out.size() - done, kLargestOutputBlock);
    const int status = isal_inflate(state_.get());
    const std::size_t written = state_->next_out - (out.data() + done);
    const bool starved = !hasInput && written == 0 && state_->block_state != ISAL_BLOCK_FINISH;
    if (status != ISAL_DECOMP_OK || starved) {
      throw std::runtime_error(path_.string() + " is " + (starved ? "cut short" : "damaged") +
                               " and cannot be inflated; copy it again");
    }
    done += written;
  }
  return done;
}

bool GzipReader::refill() {
  file_.read(reinterpret_cast<char*>(input_.data()), static_cast<std::streamsize>(input_.size()));
  if (file_.bad() || !file_.is_open()) throw std::runtime_error("cannot read " + path_.string());
  state_->next_in = input_.data();
  state_->avail_in = file_.gcount();
  return state_->avail_in > 0;
}

}  // namespace trainyard::formats
