#include "common/text.h"

#include <gmock/gmock.h>

#include "common/files.h"
#include "common/time.h"

namespace trainyard {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Text, SuggestsACloseNameAndOtherwiseListsAll) {
  EXPECT_EQ(suggestion("Nodse", {"image", "nodes"}), "did you mean \"nodes\"?");
  EXPECT_EQ(suggestion("replicas", {"image", "nodes"}), "use one of image, nodes");
}

TEST(Text, SplitKeepsEmptyParts) { EXPECT_THAT(split(",a,", ','), ElementsAre("", "a", "")); }

TEST(Text, ShortenNeverCutsACharacter) {
  EXPECT_EQ(shorten("aééé", 7), "aééé");
  EXPECT_EQ(shorten("aéééé", 7), "aé...");
}

TEST(Text, PrintableDisarmsEscapes) { EXPECT_EQ(printable("\x1b[2Ja\nb\ré", "\n"), " [2Ja\nb é"); }

TEST(Time, ReadsOffsetsAndFractions) {
  for (const char* text : {"2026-03-01T00:30:00Z", "2026-02-28T22:00:00.25-02:30", "2026-03-01T01:30:00+01:00"}) {
    EXPECT_EQ(formatTime(parseTime(text).value_or(Time())), "2026-03-01T00:30:00Z") << text;
  }
  EXPECT_FALSE(parseTime("yesterday"));
}

TEST(Files, ErrorsNameTheFile) {
  EXPECT_THAT([] { readFile("/no/such"); }, ThrowsMessage<std::runtime_error>(HasSubstr("/no/such: No such file")));
  EXPECT_THAT([] { readFile("/"); }, ThrowsMessage<std::runtime_error>(HasSubstr("Is a directory")));
  EXPECT_THAT([] { readFile("/dev/zero", 100); }, ThrowsMessage<std::runtime_error>(HasSubstr("limit of 100 bytes")));
}

}  // namespace
}  // namespace trainyard
