// The formats that PyTorch or TensorBoard can judge are in tests/oracle/test_formats.py.
#include <gmock/gmock.h>

#include <random>

#include "common/files.h"
#include "tests/unit/worker/sample_bytes.h"
#include "tests/unit/worker/scratch_folder.h"
#include "worker/formats/atomic_file.h"
#include "worker/formats/gzip.h"
#include "worker/formats/safetensors.h"
#include "worker/formats/torch_file.h"

namespace trainyard::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto throwsWith(const std::string& text) { return testing::ThrowsMessage<std::runtime_error>(HasSubstr(text)); }

std::string inflated(const std::filesystem::path& path) {
  GzipReader reader(path);
  std::vector<std::uint8_t> block(1000);
  std::string content;
  while (const std::size_t size = reader.read(block)) content.append(reinterpret_cast<char*>(block.data()), size);
  return content;
}

TEST(Gzip, ReadsOneMemberOrSeveral) {
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (const std::size_t size : {1, 1000, 750'001}) {
    const std::string plain = randomBytes(size, random);
    const std::size_t cut = random() % size;
    for (const auto& content : {gzipped(plain), gzipped(plain.substr(0, cut)) + gzipped(plain.substr(cut))}) {
      EXPECT_TRUE(inflated(folder.write("file", content)) == plain) << size;
    }
  }
}

TEST(Gzip, ACutOrDamagedFileNeverYieldsOtherValues) {
  const ScratchFolder folder;
  std::mt19937 random(2);
  const std::string plain = randomBytes(300, random);
  const std::string whole = gzipped(plain);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    EXPECT_THAT([&] { inflated(folder.write("file", whole.substr(0, i))); }, throwsWith("/file ")) << i;
    std::string damaged = whole;
    damaged[i] = static_cast<char>(damaged[i] ^ (1 << random() % 8));
    try {
      EXPECT_EQ(inflated(folder.write("file", damaged)), plain) << i;  // the date, say, means nothing
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("/file "));
    }
  }
}

TEST(TorchValue, FindsEntriesByTextOrByNumber) {
  const TorchValue dict{TorchValue::Dict{{{std::string("1")}, {0.5}}, {{std::int64_t{1}}, {true}}}};
  EXPECT_EQ(dict.at("1"), TorchValue{0.5});
  EXPECT_EQ(dict.at(1), TorchValue{true});
  EXPECT_FALSE(dict.has(2));
  EXPECT_FALSE(dict.at(1).has("1"));
  EXPECT_THAT([&] { dict.at("meta"); }, throwsWith("meta is missing"));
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
}  // namespace trainyard::formats
