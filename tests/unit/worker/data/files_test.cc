#include <gmock/gmock.h>

#include <random>

#include "common/files.h"
#include "tests/unit/worker/sample_bytes.h"
#include "tests/unit/worker/scratch_folder.h"
#include "worker/data/idx.h"
#include "worker/data/lines.h"
#include "worker/data/storage.h"

namespace trainyard::data {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

auto throwsWith(const std::string& text) { return testing::ThrowsMessage<std::runtime_error>(HasSubstr(text)); }

std::string idx(const std::vector<std::uint32_t>& shape, const std::string& values) {
  std::string file = "\0\0\x08"s + static_cast<char>(shape.size());
  for (const std::uint32_t length : shape) {
    for (const int shift : {24, 16, 8, 0}) file += static_cast<char>(length >> shift);
  }
  return file + values;
}

std::string valuesOf(const IdxFile& file) { return {file.values.begin(), file.values.end()}; }

TEST(Idx, ReadsTheSamePlainGzippedOrInSeveralGzipMembers) {
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (const std::uint32_t count : {1, 7, 1000, 50'000}) {
    const std::string values = randomBytes(count * 15, random);
    const std::string plain = idx({count, 3, 5}, values);
    const std::size_t cut = random() % plain.size();
    for (const auto& content : {plain, gzipped(plain), gzipped(plain.substr(0, cut)) + gzipped(plain.substr(cut))}) {
      const IdxFile file = readIdx(folder.write("file", content));
      EXPECT_EQ(file.count, count);
      EXPECT_EQ(file.itemSize, 15);
      EXPECT_TRUE(valuesOf(file) == values);
    }
  }
}

TEST(Idx, SaysWhatIsWrongWithAFile) {
  const ScratchFolder folder;
  const std::pair<std::string, const char*> cases[] = {
      {"", "is not an IDX file"},
      {"<html>", "is not an IDX file"},
      {"\0\0\x0D\x01"s, "holds IDX type 13"},
      {"\0\0\x08\x02\0\0\0\x01"s, "ends within its header"},
      {idx({0}, ""), "holds no data"},
      {idx({2, 2}, "abc"), "has fewer than the 4 bytes"},
      {idx({2, 2}, "abcde"), "has more than the 4 bytes"},
      {idx({1, UINT32_MAX, UINT32_MAX}, ""), "is beyond the limit"},
  };
  for (const auto& [plain, expected] : cases) {
    for (const std::string& content : {plain, gzipped(plain)}) {
      EXPECT_THAT([&] { readIdx(folder.write("file", content)); }, throwsWith("/file "s + expected));
    }
  }
  EXPECT_THAT([&] { readIdx(folder.write("file", gzipped(idx({1 << 20, 1 << 20}, "")))); }, throwsWith("gunzip it"));
}

TEST(Idx, ACutOrDamagedGzipNeverYieldsOtherValues) {
  const ScratchFolder folder;
  std::mt19937 random(2);
  const std::string values = randomBytes(300, random);
  const std::string whole = gzipped(idx({300}, values));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    EXPECT_THAT([&] { readIdx(folder.write("file", whole.substr(0, i))); }, throwsWith("/file ")) << i;
    std::string damaged = whole;
    damaged[i] = static_cast<char>(damaged[i] ^ (1 << random() % 8));
    try {
      EXPECT_EQ(valuesOf(readIdx(folder.write("file", damaged))), values) << i;  // the date, say, means nothing
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("/file "));
    }
  }
}

std::string streamed(const std::filesystem::path& path) {
  std::string bytes;
  for (ByteStream stream(path); stream.readMore(bytes);) continue;
  return bytes;
}

TEST(ByteStream, InflatesSeveralMembersAndRefusesACutOne) {
  const ScratchFolder folder;
  std::mt19937 random(3);
  const std::string large = randomBytes(700'000, random);
  const auto file = folder.write("file", gzipped(large) + gzipped("") + gzipped("end"));
  EXPECT_TRUE(streamed(file) == large + "end");
  EXPECT_TRUE(mapInflated(file).view == large + "end");
  const std::string small = gzipped("some words");
  for (std::size_t size = 2; size < small.size(); ++size) {
    EXPECT_THAT([&] { streamed(folder.write("file", small.substr(0, size))); }, throwsWith("/file is cut short"));
  }
}

TEST(Spool, KeepsItsBytesInMemoryOrInAFile) {
  std::mt19937 random(4);
  for (const std::size_t inMemory : {0, 100, 100'000}) {
    Spool spool(inMemory);
    std::string expected;
    for (int i = 0; i < 50; ++i) {
      const std::string part = randomBytes(random() % 70, random);
      spool.append(part.data(), part.size());
      expected += part;
    }
    EXPECT_EQ(std::move(spool).finish().view, expected);
  }
}

TEST(Lines, EndAlikeWhereverABlockEnds) {
  const ScratchFolder folder;
  for (const std::string ending : {"\n", "\r\n", "\r"}) {
    for (std::size_t size = (128 << 10) - 3; size <= 128 << 10; ++size) {
      std::string content(size, 'a');
      content.append(ending).append(ending).append("é");
      Lines lines(folder.write("file", content));
      std::vector<std::size_t> sizes;
      while (lines.next()) {
        sizes.push_back(lines.text().size());
        EXPECT_TRUE(lines.text() == content.substr(lines.offset(), sizes.back()));
        EXPECT_EQ(lines.place().line, std::ssize(sizes));
      }
      EXPECT_THAT(sizes, ElementsAre(size, 0, 2));
    }
  }
}

}  // namespace
}  // namespace trainyard::data
