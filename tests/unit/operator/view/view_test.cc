#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "operator/view/advice.h"
#include "operator/view/chart.h"
#include "operator/view/journal.h"
#include "operator/view/screen.h"

namespace trainyard::view {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Curves curvesOf(const std::vector<std::string>& lines) {
  Curves curves({{"step", R"(step=(\d+))"}, {"loss", R"(loss=(\S+))"}});
  for (const std::string& line : lines) line == "restart" ? curves.startAttempt() : curves.read(line);
  return curves;
}

TEST(Curves, ARestartDropsTheStepsThatAreDoneAgain) {
  const Curves curves = curvesOf({"step=1 loss=9", "step=2 loss=8", "step=3 loss=7", "restart", "step=2 loss=6"});
  EXPECT_THAT(curves.all()[0].curve.points(), ElementsAre(Point{1, 9}, Point{2, 6}));
}

TEST(Curves, StepsThatStartOverEachEpochAddUp) {
  const Curves curves = curvesOf({"step=10 loss=3\rstep=20 loss=2", "step=5 loss=nan", "step=6 loss=1"});
  EXPECT_THAT(curves.all()[0].curve.points(), ElementsAre(Point{10, 3}, Point{20, 2}, Point{26, 1}));
}

TEST(Curves, TheStatusServesOnlyUntilTheLogDoes) {
  Curves curves = curvesOf({});
  for (const char* loss : {"5", "5", "4"}) curves.read(api::Status{.metrics = {{"loss", loss}}});
  EXPECT_THAT(curves.all()[0].curve.points(), ElementsAre(Point{1, 5}, Point{2, 4}));
  curves.read("loss=7");
  curves.read(api::Status{.metrics = {{"loss", "3"}}});
  EXPECT_THAT(curves.all()[0].curve.points(), ElementsAre(Point{1, 7}));
}

TEST(Curves, ALongCurveIsThinnedEvenlyAndKeepsItsEnds) {
  Curve curve;
  for (int x = 0; x < 100003; ++x) curve.add({1.0 * x, 0});
  const auto& points = curve.points();
  EXPECT_THAT(points.size(), testing::AllOf(testing::Gt(1000U), testing::Le(Curve::kMostPoints)));
  EXPECT_EQ(points.front().x, 0);
  EXPECT_EQ(points.back().x, 100002);
  EXPECT_NEAR(points[points.size() / 2].x, 50000, 200);
}

TEST(Chart, DrawsALineInAscii) {
  EXPECT_THAT(chart({{0, 4}, {10, 2}}, "step", 24, 3, {}),
              ElementsAre("         4 |'':...      ", "         2 |      ''':..", "            0    step 10"));
}

TEST(Chart, AnyFiniteNumbersFillExactlyItsSize) {
  std::mt19937 random(1);
  const std::vector<double> numbers{0, 1, -1, 1e-320, 1.7e308, -1.7e308, 0.1, 12345678, -1.234e-200};
  for (int round = 0; round < 2000; ++round) {
    std::vector<Point> points(1 + random() % 6);
    for (Point& point : points) point = {numbers[random() % numbers.size()], numbers[random() % numbers.size()]};
    const int columns = 24 + static_cast<int>(random() % 60);
    const int rows = 3 + static_cast<int>(random() % 8);
    const auto lines = chart(points, "step", columns, rows, {.color = round % 2 == 0, .unicode = round % 3 == 0});
    ASSERT_EQ(lines.size(), rows);
    for (const std::string& line : lines) ASSERT_EQ(widthOf(line), columns) << line;
  }
}

TEST(LogLine, KeepsItsColorsAndNothingElseThatDrivesATerminal) {
  EXPECT_EQ(withColorsOnly("a\033[31mb\033[2J\033]52;c;eA==\a\tc\033c\xc2\x9b\r\xc2\xb5"),
            "a\033[31mb\tc c\r\xc2\xb5\033[0m");
  EXPECT_EQ(withColorsOnly("plain"), "plain");
}

TEST(Screen, FitsAnyTerminalAndNoTextDrivesIt) {
  const std::string hostile = "a\033[2J\033]0;title\a\n\xc2\x9b b";
  api::Job job{.name = "bert", .spec = {.nodes = 9}};
  job.status = {
      .phase = api::Phase::Running, .message = hostile, .progress = {1, 50, 10, 5}, .metrics = {{"loss", hostile}}};
  const Curves curves = curvesOf({"step=1 loss=2", "step=2 loss=1"});
  const std::deque<std::string> log(6, hostile);
  for (int rows = 2; rows < 50; ++rows) {
    for (const int columns : {1, 37, 38, 80, 400}) {
      const auto lines =
          screen({job, std::vector<api::Pod>(9), curves, log, hostile, {}}, {.columns = columns, .rows = rows});
      ASSERT_LT(lines.size(), rows);
      for (const std::string& line : lines) ASSERT_EQ(line.find_first_of("\033\a\n\x9b"), std::string::npos) << line;
    }
  }
}

TEST(Style, AProgressBarShowsItsLastState) { EXPECT_EQ(asShown(" 10%\r\033[32m100%\033[0m\r"), "100%"); }

TEST(Journal, ADayOfProgressTakesAboutALineAMinuteAndEndsWithTheLastValues) {
  Journal journal;
  api::Job job{.name = "bert", .status = {.phase = api::Phase::Running}};
  std::size_t lines = 0;
  for (int second = 0; second < 86400; ++second) {
    job.status.progress.summary = std::to_string(second);
    lines += journal.news(job, Time(std::chrono::seconds(second)), {}).size();
  }
  EXPECT_NEAR(lines, 1440, 60);
  job.status = {.phase = api::Phase::Succeeded, .message = "Finished", .metrics = {{"loss", "0.123456789012"}}};
  EXPECT_THAT(journal.news(job, Time(86399s), {}),
              ElementsAre(HasSubstr("loss=0.1235"), HasSubstr("Succeeded: Finished")));
}

TEST(Advice, FitsTheCause) {
  const auto first = [](const char* reason, const char* message) {
    const api::Status status{.phase = api::Phase::Failed, .failures = {{.reason = reason, .message = message}}};
    return advise({.name = "bert", .status = status}, "").front().text;
  };
  EXPECT_THAT(first("OutOfMemory", "torch.OutOfMemoryError: CUDA out of memory"), HasSubstr("batch size"));
  EXPECT_THAT(first("OutOfMemory", "killed by the kernel"), HasSubstr("resources.limits.memory"));
  EXPECT_THAT(first("ProgramError", "ModuleNotFoundError: No module named 'x'"), HasSubstr("requirements.txt"));
  EXPECT_THAT(first("StartupTimeout", "Pod a cannot start: ImagePullBackOff"), HasSubstr("imagePullSecrets"));
  EXPECT_THAT(first("NoCapacity", "0/2 nodes are available: 2 Insufficient nvidia.com/gpu"), HasSubstr("add nodes"));
}

}  // namespace
}  // namespace trainyard::view
