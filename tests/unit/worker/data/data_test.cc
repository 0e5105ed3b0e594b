#include <gmock/gmock.h>
#include <zlib.h>

#include <algorithm>
#include <random>

#include "common/files.h"
#include "tests/unit/worker/scratch_folder.h"
#include "worker/formats/atomic_file.h"
#include "worker/data/dataset.h"
#include "worker/formats/safetensors.h"
#include "worker/data/sampler.h"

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

// By zlib, so that the reader is held to another implementation.
std::string gzipped(const std::string& content) {
  const ScratchFolder folder;
  gzFile file = gzopen((folder.path() / "file").c_str(), "wb1");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return readFile(folder.path() / "file");
}

std::string randomBytes(std::size_t size, std::mt19937& random) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 50);
  return bytes;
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

TEST(Dataset, IsFoundByTheUsualNames) {
  const ScratchFolder folder;
  folder.write("emnist-test-images.idx3-ubyte", idx({2, 1}, "ab"));
  folder.write("emnist-test-images.idx3-ubyte.gz", "passed over for the plain file");
  folder.write("emnist-test-labels-idx1-ubyte.gz", gzipped(idx({2}, "\1\2")));
  EXPECT_EQ(valuesOf(readDataset(folder.path(), Split::Test).images), "ab");
  EXPECT_THAT([&] { readDataset(folder.path(), Split::Train); }, throwsWith("no file named like train-images"));

  folder.write("emnist-test-labels-idx1-ubyte", idx({3}, "\1\2\3"));
  EXPECT_THAT([&] { readDataset(folder.path(), Split::Test); }, throwsWith("has 3 labels; expected one for each"));
  folder.write("t10k-images-idx3-ubyte", idx({2, 1}, "cd"));
  EXPECT_THAT([&] { readDataset(folder.path(), Split::Test); }, throwsWith("holds several data sets"));
}

std::vector<std::int32_t> samplesOf(const Sampler::Share& share) {
  return {share.samples.begin(), share.samples.end()};
}

TEST(Sampler, AnyNumberOfRanksTakesTheBatchesOfOneAndEachSampleOnce) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 200; ++trial) {
    const std::int64_t count = 1 + random() % 100;
    const std::int64_t batchSize = 1 + random() % 12;
    const int ranks = static_cast<int>(1 + random() % 5);
    const bool dropLast = random() % 2;
    Sampler one(count, {batchSize * ranks, 0, 1, trial, dropLast});
    std::set<std::int32_t> seen;
    for (std::int64_t batch = 0; batch < one.batchesPerEpoch(); ++batch) {
      std::vector<std::int32_t> dealt;
      for (int rank = 0; rank < ranks; ++rank) {
        Sampler resumed(count, {batchSize, rank, ranks, trial, dropLast});
        const Sampler::Share share = resumed.share(3, batch);
        ASSERT_EQ(std::ssize(share.samples), (share.globalCount + ranks - 1) / ranks);
        dealt.insert(dealt.end(), share.samples.begin(), share.samples.end());
      }
      std::erase(dealt, Sampler::kPadding);
      const auto expected = samplesOf(one.share(3, batch));
      ASSERT_TRUE(std::is_permutation(dealt.begin(), dealt.end(), expected.begin(), expected.end()));
      for (const std::int32_t sample : dealt) ASSERT_TRUE(sample < count && seen.insert(sample).second);
    }
    EXPECT_EQ(std::ssize(seen), dropLast ? count - count % (batchSize * ranks) : count);
  }
}

TEST(Sampler, EachEpochAndSeedHasItsOwnOrder) {
  Sampler sampler(50, {.batchSize = 50, .shuffleSeed = 1});
  const auto first = samplesOf(sampler.share(0, 0));
  EXPECT_NE(samplesOf(sampler.share(1, 0)), first);
  EXPECT_EQ(samplesOf(sampler.share(0, 0)), first);
  EXPECT_NE(samplesOf(Sampler(50, {.batchSize = 50, .shuffleSeed = 2}).share(0, 0)), first);
  EXPECT_THAT(samplesOf(Sampler(5, {.batchSize = 9, .rank = 1, .worldSize = 2}).share(0, 0)),
              ElementsAre(1, 3, Sampler::kPadding));
}

TEST(Safetensors, ReadsBackWhatItWroteAndRefusesAnyPartOfThat) {
  const ScratchFolder folder;
  const Safetensors content{
      {{"matrix", {"F32", {1, 2}, "12345678"}}, {"scalar", {"U8", {}, "x"}}, {"none", {"I64", {0}}}},
      {{"format", "pt"}}};
  writeSafetensors(folder.path() / "file", content);
  const std::string whole = readFile(folder.path() / "file");
  EXPECT_EQ(readSafetensors(folder.path() / "file").content.tensors, content.tensors);
  EXPECT_EQ(readSafetensors(folder.path() / "file").content.metadata, content.metadata);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT([&] { readSafetensors(folder.write("file", whole.substr(0, size))); }, throwsWith("/file is not"));
  }
}

TEST(Safetensors, RefusesAHeaderThatDoesNotFitTheValues) {
  const ScratchFolder folder;
  for (const std::string header : {
           R"([])",
           R"({"w": 1})",
           R"({"w": {"dtype": "F33", "shape": [1], "data_offsets": [0, 4]}})",
           R"({"w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 4]}})",
           R"({"w": {"dtype": "F32", "shape": [-1, -1], "data_offsets": [0, 4]}})",
           R"({"w": {"dtype": "F32", "shape": [4611686018427387905], "data_offsets": [0, 4]}})",
           R"({"w": {"dtype": "F32", "shape": [1], "data_offsets": [-4, 0]}})",
       }) {
    const std::string file = static_cast<char>(header.size()) + std::string(7, '\0') + header + "1234";
    EXPECT_THAT([&] { readSafetensors(folder.write("file", file)); }, throwsWith("/file is not")) << header;
  }
}

TEST(AtomicFile, LeavesNothingBehindWhenItFailsOrItsWriterWasKilled) {
  const ScratchFolder folder;
  folder.write("taken/by a folder", "");
  EXPECT_THAT([&] { writeAtomically(folder.path() / "taken", {"new"}); }, throwsWith("cannot write"));
  EXPECT_THAT(folder.names(), ElementsAre("taken"));

  folder.write(".trainyard-partial-1", "half");
  prepareFolder(folder.path());
  EXPECT_THAT(folder.names(), ElementsAre("taken"));
}

}  // namespace
}  // namespace trainyard::data
