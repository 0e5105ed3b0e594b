#include "common/yaml.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

namespace trainyard {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string asJson(const std::string& yaml) { return parseYaml(yaml).at(0).dump(); }

TEST(Yaml, ScalarsReadAsInKubectl) {
  EXPECT_EQ(asJson("[yes, Off, ~, 1e-3, 010, 0x1F, 1_000, -2, .5, 089, '1', \"no\", !!str 2, 1.2.3, -v, nan, 30Gi]"),
            R"([true,false,null,0.001,8,31,1000,-2,0.5,89,"1","no","2","1.2.3","-v","nan","30Gi"])");
}

TEST(Yaml, FilesSavedOnWindowsReadLikeCleanOnes) {
  EXPECT_EQ(asJson("\xEF\xBB\xBF"
                   "a: 1\r\n\r\nb: x\r\n"),
            R"({"a":1,"b":"x"})");
  EXPECT_EQ(asJson(std::string("\xFF\xFE"
                               "a\0:\0 \0"
                               "1\0",
                               10)),
            R"({"a":1})");
}

TEST(Yaml, ACarriageReturnByItselfEndsALine) {
  EXPECT_EQ(parseYaml("# note\ra: 1\rb: [2]\r"), parseYaml("a: 1\nb: [2]\n"));
}

TEST(Yaml, OwnKeysWinOverMergedOnes) {
  EXPECT_EQ(asJson("- &base {a: 1, b: 2}\n- {b: 3, <<: *base}"), R"([{"a":1,"b":2},{"a":1,"b":3}])");
}

TEST(Yaml, BadInputIsRefusedWithItsLine) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string last = "*a" + std::to_string(i - 1) + ", ";
    bomb += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    for (int copy = 0; copy < 8; ++copy) bomb += last;
    bomb += "]\n";
  }
  for (const auto& example : std::vector<std::pair<std::string, std::string>>{
           {"a: 1\na: 2", "line 2: the key \"a\" appears twice"},
           {"a: 1\nb: c: d", "line 2"},
           {"a:\n\tb: 1\n\tc: 2", "indented with spaces"},
           {"a: caf\xE9", "save the file as UTF-8"},
           {"{\"a\": 1\n},\n", "line 2: not valid YAML or JSON (a stray comma"},
           {",", "a stray comma"},
           {"&a [*a]", "nested deeper than 64"},
           {bomb, "more than 200000 values"}}) {
    EXPECT_THAT([&] { parseYaml(example.first); }, ThrowsMessage<std::runtime_error>(HasSubstr(example.second)));
  }
}

TEST(Yaml, AnyTextSurvivesWritingAndReading) {
  const std::vector<std::string> pieces{"-",  "1", ".",  "e",  "y", "no",   "null", "~",  " ", ":", "#", "\n",  "\r",
                                        "\t", "'", "\"", "\\", "é", "$(X)", "[",    "<<", "&", "_", "?", "---", "\x1b"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (auto length = random() % 4; length > 0; --length) text += pieces[random() % pieces.size()];
    const json value{{text, json::array({text, 1, true, nullptr, json::object()})}};
    ASSERT_EQ(asJson(toYaml(value)), value.dump()) << toYaml(value);
  }
}

}  // namespace
}  // namespace trainyard
