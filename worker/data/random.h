// Randomness that is a function of its keys, the same with every standard library, so a resumed run has no state to
// restore.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace trainyard::data {

// SplitMix64.
class Random {
 public:
  enum class Use { Order, Masks };

  Random(Use use, std::int64_t seed, std::int64_t epoch, std::int64_t sample = 0) {
    for (const std::int64_t key : {static_cast<std::int64_t>(use), seed, epoch, sample}) state_ = next() ^ key;
  }

  std::uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15); }
  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(next() % end); }

  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

 private:
  std::uint64_t state_ = 0;
};

// A shuffle of 0 to size - 1 that takes no memory and no time to prepare: a Feistel network over a power of two,
// applied again while the result is out of range.
class Permutation {
 public:
  Permutation(std::uint64_t size, Random random)
      : size_(size), halfBits_(std::max(3, (static_cast<int>(std::bit_width(size - 1)) + 1) / 2)) {
    for (std::uint64_t& key : keys_) key = random.next();
  }

  std::int64_t operator()(std::uint64_t position) const {
    const std::uint64_t mask = (std::uint64_t{1} << halfBits_) - 1;
    do {
      for (const std::uint64_t key : keys_) {
        const std::uint64_t low = position & mask;
        position = low << halfBits_ | ((position >> halfBits_ ^ Random::mix(low ^ key)) & mask);
      }
    } while (position >= size_);
    return static_cast<std::int64_t>(position);
  }

 private:
  std::uint64_t size_;
  int halfBits_;
  std::array<std::uint64_t, 6> keys_{};
};

}  // namespace trainyard::data
