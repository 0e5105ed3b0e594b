#include "worker/data/token_files.h"

#include <algorithm>
#include <array>

#include "worker/data/refusal.h"

namespace trainyard::data {
namespace {

namespace fs = std::filesystem;
using Kind = Element::Kind;

constexpr std::size_t kStartBytes = 4096;  // more than any header
constexpr std::size_t kLlmcHeaderBytes = 1024;
constexpr std::int64_t kLlmcMagicOf16Bits = 20240520;
constexpr std::int64_t kLlmcMagicOf32Bits = 20240801;

struct Header {
  std::size_t size = 0;
  Element element;
  std::optional<std::int64_t> count;
};

// Read in halves, wide tokens would pass for narrow ones of which every second is about zero.
bool looksWide(std::string_view start) {
  std::vector<std::int64_t> wide(start.size() / 4);
  convert({Kind::Unsigned, 4}, start.data(), 1, std::ssize(wide), wide.data());
  const auto low = [](std::int64_t token) { return token % (1 << 16) < 4; };
  return wide.size() >= 16 && *std::max_element(wide.begin(), wide.end()) < 4 << 16 &&
         !std::all_of(wide.begin(), wide.end(), low);
}

bool looksLikeText(std::string_view start) {
  const auto visible = [](char byte) { return (byte >= ' ' && byte < 0x7F) || byte == '\n' || byte == '\r'; };
  return start.size() >= 64 && std::all_of(start.begin(), start.end(), visible);
}

Header readHeader(std::string_view start, const fs::path& file, std::int64_t tokenBytes) {
  start = start.substr(0, kStartBytes);
  if (looksLikeNpy(start)) {
    const NpyHeader npy = readNpyHeader(start, file);
    if (npy.element.kind == Kind::Float || npy.columnMajor) {
      refuse(file, "does not hold whole numbers in C's order; save .ravel().astype(\"int32\") of it");
    }
    return {npy.size, npy.element, npy.count};
  }
  std::array<std::int64_t, 3> words{};  // magic, version and count
  if (start.size() >= 4 * words.size()) convert({Kind::Unsigned, 4}, start.data(), 1, words.size(), words.data());
  if (words[0] == kLlmcMagicOf16Bits || words[0] == kLlmcMagicOf32Bits) {
    if (start.size() < kLlmcHeaderBytes) refuse(file, "ends within its header; copy it again");
    return {kLlmcHeaderBytes, {Kind::Unsigned, words[0] == kLlmcMagicOf16Bits ? 2 : 4}, words[2]};
  }
  if (looksLikeText(start)) refuse(file, "holds text, not binary tokens; set dataset.type to text");
  if (tokenBytes == 2 && looksWide(start)) refuse(file, "seems to hold 32-bit tokens; set dataset.token_bytes to 4");
  return {0, {Kind::Unsigned, tokenBytes}};
}

void checkLength(const Header& header, std::int64_t bytes, const fs::path& file) {
  if (header.count) return checkValueBytes(bytes, *header.count * header.element.size, file);
  if (bytes % header.element.size == 0) return;
  refuse(file, "ends within a token of " + counted(header.element.size, "byte") +
                   "; copy it again, or check dataset.token_bytes");
}

TokenRun mapRun(const fs::path& file, std::int64_t tokenBytes, const Windows& windows) {
  Bytes bytes = mapInflated(file);
  const Header header = readHeader(bytes.view, file, tokenBytes);
  bytes.view.remove_prefix(header.size);
  checkLength(header, std::ssize(bytes.view), file);
  TokenRun run{file, bytes, header.element};
  // The rest is checked as it is used.
  text::Tokens first;
  appendTokens(run, bytes.view.substr(0, kStartBytes), 0, windows, first);
  return run;
}

ReadTokens streamRun(const fs::path& file, std::int64_t tokenBytes, const Windows& windows,
                     const std::stop_token& stop) {
  const auto stream = std::make_shared<ByteStream>(file, stop);
  std::string bytes;
  while (bytes.size() < kStartBytes && stream->readMore(bytes)) continue;
  const Header header = readHeader(bytes, file, tokenBytes);
  bytes.erase(0, header.size);
  return [=, run = TokenRun{file, {}, header.element}, done = std::int64_t{0}](text::Tokens& tokens) mutable {
    const std::int64_t size = run.element.size;
    if (std::ssize(bytes) < size && !stream->readMore(bytes)) {
      checkLength(header, done * size + std::ssize(bytes), file);
      return false;
    }
    appendTokens(run, bytes, done, windows, tokens);
    done += std::ssize(bytes) / size;
    bytes.erase(0, bytes.size() / size * size);
    return true;
  };
}

}  // namespace

OpenSplit tokenFileSplits(const config::Dataset& dataset, const Windows& windows) {
  return [=](const Files& files) -> Source {
    const auto openFile = [=](const fs::path& file, const std::stop_token& stop) {
      return windowsOf(streamRun(file, dataset.tokenBytes, windows, stop), windows);
    };
    if (dataset.streaming) return streamOf(files, openFile, windowCollator(windows));
    std::vector<TokenRun> runs;
    for (const fs::path& file : files) runs.push_back(mapRun(file, dataset.tokenBytes, windows));
    return windowsOf(std::move(runs), windows);
  };
}

}  // namespace trainyard::data
