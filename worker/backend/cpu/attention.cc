// Each thread takes whole heads, and goes through a head's queries a tile at a time. So the scores stay in its cache,
// and the backward pass computes them again rather than keep them.
#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"
#include "worker/backend/cpu/product.h"

namespace trainyard::backend::cpu {
namespace {

constexpr std::int64_t kTileQueries = 64;

// Some queries of one head, and the keys that any of them sees.
class Tile {
 public:
  Tile(const Attention& attention, std::int64_t sequenceAndHead, std::int64_t firstQuery)
      : attention_(attention),
        sequence_(sequenceAndHead / attention.heads),
        head_(sequenceAndHead % attention.heads),
        headSize_(attention.out.cols / attention.heads),
        first_(firstQuery),
        queries_(std::min(kTileQueries, attention.length - firstQuery)),
        keys_(attention.lengths ? attention.lengths.as<std::int32_t>()[sequence_] : attention.length) {
    keys_ = keysOf(queries_ - 1);
  }

  // Of a tensor that is laid out like `qkv`, or for queries like `out`.
  Block queries(const Tensor& tensor) const { return block(tensor, 0, first_, queries_); }
  Block keys(const Tensor& tensor) const { return block(tensor, 1, 0, keys_); }
  Block values(const Tensor& tensor) const { return block(tensor, 2, 0, keys_); }
  Block scores(float* room) const { return {room, queries_, keys_, wholeVectors(keys_)}; }

  float scale() const { return 1 / std::sqrt(static_cast<float>(headSize_)); }
  std::int64_t keysOf(std::int64_t query) const {
    return attention_.causal ? std::min(keys_, first_ + query + 1) : keys_;
  }
  // Among the queries of all sequences and heads.
  std::int64_t number(std::int64_t query) const {
    return (sequence_ * attention_.heads + head_) * attention_.length + first_ + query;
  }

  // Calls use(factor), where factor(key) is what dropout multiplies that probability by.
  template <typename Use>
  void withDropout(std::int64_t query, Use use) const {
    const Dropout& dropout = attention_.dropout;
    if (dropout.probability == 0) return use([](std::int64_t) { return 1.0F; });
    const DropoutMask mask = dropoutMask(dropout.seed.as<std::uint32_t>(), dropout.site, dropout.probability);
    const std::int64_t first = dropout.firstIndex + number(query) * attention_.length;
    use([=](std::int64_t key) { return dropoutFactor(mask, first + key); });
  }

 private:
  Block block(const Tensor& tensor, std::int64_t third, std::int64_t token, std::int64_t tokens) const {
    const std::int64_t column = (third * attention_.heads + head_) * headSize_;
    return {rowOf(tensor, sequence_ * attention_.length + token) + column, tokens, headSize_, tensor.cols};
  }

  const Attention& attention_;
  std::int64_t sequence_;
  std::int64_t head_;
  std::int64_t headSize_;
  std::int64_t first_;
  std::int64_t queries_;
  std::int64_t keys_;
};

// Hides the keys from `visible` on, and returns how many to compute with: whole vectors, so no loop has a slow end.
std::int64_t maskRow(float* row, std::int64_t visible, std::int64_t stride, float hidden) {
  const std::int64_t count = wholeVectors(visible);
  std::fill(row + visible, row + count, hidden);
  std::fill(row + count, row + stride, 0.0F);
  return count;
}

// Turns the scores into the probabilities after dropout.
VECTORISED void softmax(const Tile& tile, const Block& scores, float* logSumExp) {
  for (std::int64_t query = 0; query < scores.rows; ++query) {
    float* row = scores.row(query);
    const std::int64_t count = maskRow(row, tile.keysOf(query), scores.stride, -INFINITY);
    const float largest = largestOf(row, count);
    const auto sum =
        static_cast<float>(sumOf(count, [=](std::int64_t i) { return row[i] = exponential(row[i] - largest); }));
    logSumExp[tile.number(query)] = largest + std::log(sum);
    tile.withDropout(query, [=, inverse = 1 / sum](auto factor) {
      forEach(count, [=](std::int64_t i) { row[i] = flushDenormal(row[i] * inverse * factor(i)); });
    });
  }
}

// Likewise, and turns the gradients of those probabilities into the scores'.
VECTORISED void softmaxBackward(const Tile& tile, const Block& scores, const Block& gradients, const float* logSumExp,
                                const Block& out, const Block& dOut) {
  for (std::int64_t query = 0; query < scores.rows; ++query) {
    float* row = scores.row(query);
    float* gradient = gradients.row(query);
    const std::int64_t count = maskRow(row, tile.keysOf(query), scores.stride, -INFINITY);
    maskRow(gradient, tile.keysOf(query), scores.stride, 0);
    // The mean of the gradients, weighted by the probabilities, comes cheaper from the output.
    const auto mean = static_cast<float>(
        sumOf(out.cols, [y = out.row(query), dy = dOut.row(query)](std::int64_t i) { return y[i] * dy[i]; }));
    tile.withDropout(query, [=, shift = logSumExp[tile.number(query)]](auto factor) {
      forEach(count, [=](std::int64_t i) {
        const float probability = exponential(row[i] - shift);
        row[i] = probability * factor(i);
        gradient[i] = flushDenormal(row[i] * gradient[i] - probability * mean);
      });
    });
  }
}

// Calls visit(tile, its scaled scores, room for their gradients).
template <typename Visit>
void forEachTile(const Attention& attention, Scratch& scratch, const Visit& visit) {
  const Split split(attention.qkv.rows / attention.length * attention.heads, attention.length * attention.length);
  const std::int64_t tileSize = kTileQueries * wholeVectors(attention.length);
  auto* room = scratch.take<float>(2 * tileSize * split.parts());
  split.run([&](Part heads) {
    float* own = room + 2 * tileSize * heads.number;
    for (std::int64_t head = heads.begin; head < heads.end; ++head) {
      for (std::int64_t first = 0; first < attention.length; first += kTileQueries) {
        const Tile tile(attention, head, first);
        const Block scores = tile.scores(own);
        multiplyBlocks(tile.queries(attention.qkv), tile.keys(attention.qkv).transposed(), scores, Result::Overwrite,
                       tile.scale());
        visit(tile, scores, tile.scores(own + tileSize));
      }
    }
  });
}

}  // namespace

void attend(const Attention& attention, Scratch& scratch) {
  forEachTile(attention, scratch, [&](const Tile& tile, const Block& scores, const Block&) {
    softmax(tile, scores, floats(attention.logSumExp));
    multiplyBlocks(scores, tile.values(attention.qkv), tile.queries(attention.out), Result::Overwrite);
  });
}

void attendBackward(const Attention& attention, const Tensor& dOut, const Tensor& dQkv, Scratch& scratch) {
  const Tensor& qkv = attention.qkv;
  Split(dQkv.rows, dQkv.cols).run([&](Part rows) { std::fill(rowOf(dQkv, rows.begin), rowOf(dQkv, rows.end), 0.0F); });
  forEachTile(attention, scratch, [&](const Tile& tile, const Block& scores, const Block& gradients) {
    multiplyBlocks(tile.queries(dOut), tile.values(qkv).transposed(), gradients, Result::Overwrite);
    softmaxBackward(tile, scores, gradients, floats(attention.logSumExp), tile.queries(attention.out),
                    tile.queries(dOut));
    multiplyBlocks(scores.transposed(), tile.queries(dOut), tile.values(dQkv), Result::Add);
    multiplyBlocks(gradients, tile.keys(qkv), tile.queries(dQkv), Result::Add, tile.scale());
    multiplyBlocks(gradients.transposed(), tile.queries(qkv), tile.keys(dQkv), Result::Add, tile.scale());
  });
}

}  // namespace trainyard::backend::cpu
