#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trainyard::nn {

using Shape = std::vector<std::int64_t>;

// A matrix, as a place in a flat buffer. It has no rows if the layer does without it.
struct Parameter {
  std::int64_t offset = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;

  std::int64_t size() const { return rows * cols; }
};

struct Initial {
  enum class Kind { Constant, Uniform, Normal };
  Kind kind = Kind::Constant;
  double value = 0;  // the constant, the bound or the standard deviation
};

// One tensor of PyTorch's state_dict.
struct Entry {
  enum class Role {
    Trained,
    Tied,       // another name for a trained one
    Statistic,  // lies in a buffer of its own, which no optimizer touches
    Counter,    // of the batches seen; lies nowhere
  };

  std::string name;
  Shape shape;
  Role role = Role::Trained;
  std::int64_t offset = 0;
  Initial initial;
  bool optional = false;  // part of a head, which pretrained weights may lack

  std::int64_t size() const;
};

// All of a model's parameters lie in one buffer, so that one call reduces, updates or saves any run of them. What lies
// between its entries is zero, and stays so.
class Layout {
 public:
  // Its first dimension is padded to `paddedLength`, if that is given.
  Parameter add(std::string name, Shape shape, Initial initial, std::int64_t paddedLength = 0);
  Parameter addStatistic(std::string name, std::int64_t size, double initial);
  void addCounter(std::string name);
  // `name` is the same tensor as the one that starts `source`.
  void tie(std::string name, const Parameter& source);
  // From here on, entries are optional.
  void beginHead() { inHead_ = true; }

  // Space without a name, for the caller to fill with addAt().
  Parameter reserve(std::int64_t rows, std::int64_t cols);
  void addAt(std::int64_t offset, std::string name, Shape shape, Initial initial);
  void alignTo(std::int64_t elements);

  // In the order of PyTorch's state_dict.
  const std::vector<Entry>& entries() const { return entries_; }
  std::int64_t size() const { return size_; }
  std::int64_t statisticsSize() const { return statisticsSize_; }

 private:
  std::vector<Entry> entries_;
  std::int64_t size_ = 0;
  std::int64_t statisticsSize_ = 0;
  bool inHead_ = false;
};

// Elements that keep a parameter aligned in 16 bits too.
constexpr std::int64_t kParameterAlignment = 128;

constexpr std::int64_t roundUp(std::int64_t value, std::int64_t step) { return (value + step - 1) / step * step; }

// Writes the entry's first values. They depend on its name and the seed alone.
void initialize(const Entry& entry, std::uint64_t seed, float* values);

}  // namespace trainyard::nn
