// Lines, the tail and metrics.
#include <gtest/gtest.h>

#include <random>

#include "worker/run/flags.h"
#include "worker/run/line_buffer.h"
#include "worker/run/log_tail.h"
#include "worker/run/metrics.h"

namespace trainyard::run {
namespace {

using namespace std::chrono_literals;

std::string atOnce(const std::string& bytes, bool keepReturns) {
  LineBuffer buffer(keepReturns);
  const std::string lines = buffer.add(bytes);
  return lines + buffer.finish();
}

TEST(LineBuffer, ProgressBarsBecomeLinesExceptOnATerminal) {
  const std::string bar = "a\r\n\n\r 1%\r99%\r\rend";
  EXPECT_EQ(atOnce(bar, false), "a\n\n 1%\n99%\nend\n");
  EXPECT_EQ(atOnce(bar, true), bar + "\n");
}

TEST(LineBuffer, OnlyALineOverTheLimitIsBroken) {
  const std::string longest(LineBuffer::kLongestLine, 'x');
  EXPECT_EQ(atOnce(longest + "\n", false), longest + "\n");
  EXPECT_EQ(atOnce(longest + longest + "y\n", false), longest + "\n" + longest + "\ny\n");
}

TEST(LineBuffer, HowTheBytesAreCutMakesNoDifference) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string bytes;
    for (int i = 0; i < 40; ++i) bytes.append(random() % 100 == 0 ? 40000 : 1, "ab\r\n"[random() % 4]);
    LineBuffer buffer(false);
    std::string lines;
    for (std::size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = random() % 8 == 0 ? random() % 50000 : random() % 4;
      const std::string more = buffer.add(std::string_view(bytes).substr(at, size));
      ASSERT_TRUE(more.empty() || more.back() == '\n');
      lines += more;
    }
    ASSERT_EQ(lines + buffer.finish(), atOnce(bytes, false)) << "round " << round;
  }
}

TEST(LogTail, KeepsTheLatestLinesWithoutColours) {
  LogTail tail(200);
  for (int i = 0; i < 1000; ++i) tail.add("line " + std::to_string(i) + "\n", Time());
  tail.add("\x1b[1;35mValueError\x1b[0m: x \n\n", Time() + 1s);
  const Lines lines = tail.lines();
  ASSERT_GE(lines.size(), 2);
  EXPECT_LE(lines.size(), 25);
  EXPECT_EQ(lines[lines.size() - 2].text, "line 999");
  EXPECT_EQ(lines.back().text, "ValueError: x");
  EXPECT_EQ(lines.back().time, Time() + 1s);
}

Metrics usualMetrics() {
  return Metrics({{"loss", R"(^loss=(\S*))"},
                  {"step", R"(step (\S+))"},
                  {"totalSteps", R"(of (\d+)$)"},
                  {"epoch", R"(epoch (\S+))"}});
}

TEST(Metrics, TheLatestUsableValueWins) {
  Metrics metrics = usualMetrics();
  metrics.read("loss=3\nstep 1,200 of 5000\rloss=2\nmy loss=9\nloss=\nepoch 1.75\nstep nan\nstep -1\n\n", Time());
  EXPECT_EQ(metrics.values(), (std::map<std::string, std::string>{{"loss", "2"}}));
  EXPECT_EQ(metrics.progress(), (protocol::Progress{.epoch = 1, .step = 1200, .totalSteps = 5000}));
  metrics.read("loss=" + std::string(1000, '1') + "\n", Time());
  EXPECT_EQ(metrics.values().at("loss").size(), protocol::kMaxMetricBytes);
}

TEST(Metrics, TimeLeftFollowsTheRecentStepRate) {
  Metrics metrics = usualMetrics();
  Time now;
  int step = 0;
  const auto train = [&](int seconds, int stepsPerSecond) {
    for (int i = 0; i < seconds; ++i) {
      metrics.read("step " + std::to_string(step += stepsPerSecond) + " of 10000\n", now += 1s);
    }
    return metrics.progress().etaSeconds;
  };
  EXPECT_EQ(train(1, 10), std::nullopt);
  EXPECT_EQ(train(99, 10), 900);
  EXPECT_EQ(train(100, 50), 80);
  metrics.restart();
  now += 1h;
  EXPECT_EQ(train(1, 100), std::nullopt);
  EXPECT_EQ(train(9, 100), 30);
  step = 0;
  EXPECT_EQ(train(10, 100), 90);
  EXPECT_EQ(train(1, 20000), 0);
}

TEST(Metrics, ARegexMustCompileAndHaveAGroup) {
  for (const char* regex : {"(", R"(loss=\d+)", "(?<=a)(b)"}) {
    EXPECT_THROW(Metrics({MetricRule{"loss", regex}}), UsageError) << regex;
  }
}

}  // namespace
}  // namespace trainyard::run
