// The supervisor's decisions, when it reports them, and what it leaves behind.
#include "worker/run/supervisor.h"

#include <gtest/gtest.h>

#include <csignal>
#include <random>

#include "common/text.h"
#include "worker/run/poll_schedule.h"
#include "worker/run/report_text.h"

namespace trainyard::run {
namespace {

using namespace std::chrono_literals;
using protocol::Action;
using protocol::Reason;
using protocol::State;

// Plays events that are written as words, such as "run1 fault ended".
struct Story {
  Supervisor supervisor;
  Time now;
  std::vector<std::string> deeds;

  void play(const std::string& event) {
    const int attempt = event.back() - '0';
    if (event.starts_with("run")) supervisor.onOrder({Action::Run, attempt, 0, {"10.0.0.1"}});
    if (event.starts_with("wait")) supervisor.onOrder({Action::Wait, attempt});
    if (event.starts_with("stop")) supervisor.onOrder({Action::Stop, attempt});
    if (event.starts_with("ease")) supervisor.onOrder({.action = Action::Stop, .attempt = attempt, .graceful = true});
    if (event.starts_with("hung")) supervisor.onOrder({.action = Action::Stop, .attempt = attempt, .hung = true});
    if (event == "won" || event == "lost") supervisor.onOrder({.action = Action::Exit, .succeeded = event == "won"});
    if (event == "term") supervisor.onTerminate(SIGTERM, now);
    if (event == "fault") supervisor.onFault({{.exitCode = 42}, now});
    if (event == "ended" || event == "done") supervisor.onEnded(event == "done", now);
    if (event == "fetch") supervisor = Supervisor(true);
    if (event == "ready") supervisor.onPrepared(std::nullopt);
    if (event == "unfit") supervisor.onPrepared(Fault());
    if (event == "29s") now += 29s;
    for (const Effect& effect : supervisor.takeEffects()) {
      if (const auto* start = std::get_if<effect::Start>(&effect)) {
        deeds.push_back("start" + std::to_string(start->order.attempt));
      }
      if (const auto* stop = std::get_if<effect::Stop>(&effect)) {
        deeds.emplace_back(stop->graceful ? "term" : stop->hung ? "blame" : "kill");
      }
    }
  }
};

TEST(Supervisor, FollowsTheProtocol) {
  constexpr auto kStays = std::nullopt;
  const struct {
    const char* events;
    const char* deeds;
    int attempt;
    State state;
    std::optional<int> exitCode;
    std::optional<Reason> reason;
  } cases[] = {
      {"wait0 29s 29s", "", 0, State::Waiting, kStays},
      {"run1 run1 wait1", "start1", 1, State::Running, kStays},
      {"run2 run1 stop1", "start2", 2, State::Running, kStays},
      {"stop1 run1", "", 1, State::Stopped, kStays},
      {"run1 stop1 stop1", "start1 kill", 1, State::Stopping, kStays},
      {"run1 ease1 stop1 ended", "start1 term", 1, State::Stopped, kStays},
      {"run1 stop1 fault ended", "start1 kill", 1, State::Stopped, kStays, Reason::ProgramError},
      {"run1 fault", "start1", 1, State::Stopping, kStays, Reason::ProgramError},
      {"run1 fault ended run1 29s 29s", "start1", 1, State::Stopped, kStays, Reason::ProgramError},
      {"run1 fault ended run2", "start1 start2", 2, State::Running, kStays},
      {"run1 run2", "start1 kill", 1, State::Stopping, kStays},
      {"run1 run2 ended", "start1 kill start2", 2, State::Running, kStays},
      {"run1 run2 stop2 run2 ended", "start1 kill", 2, State::Stopped, kStays},
      {"run1 hung1 hung1", "start1 blame", 1, State::Stopping, kStays},
      {"run1 hung2", "start1 kill", 1, State::Stopping, kStays},
      {"run1 fault hung1", "start1", 1, State::Stopping, kStays, Reason::ProgramError},

      {"run1 done 29s", "start1", 1, State::Succeeded, kStays},
      {"run1 done 29s run1 wait1 29s", "start1", 1, State::Succeeded, 0},
      {"run2 done stop1 29s 29s", "start2", 2, State::Succeeded, 0},
      {"run1 done stop1 29s 29s", "start1", 1, State::Succeeded, kStays},
      {"run1 stop1 done 29s 29s", "start1 kill", 1, State::Succeeded, kStays},
      {"run1 done wait2 29s 29s", "start1", 1, State::Succeeded, kStays},
      {"run1 done stop2 29s 29s", "start1", 2, State::Stopped, kStays},
      {"run1 done stop1 run2 done 29s 29s", "start1 start2", 2, State::Succeeded, 0},

      {"run1 done won", "start1", 1, State::Succeeded, 0},
      {"run1 done lost", "start1", 1, State::Succeeded, 1},
      {"run1 fault ended lost", "start1", 1, State::Stopped, 42, Reason::ProgramError},
      {"run1 lost", "start1 kill", 1, State::Stopping, kStays},
      {"run1 ease1 lost ended", "start1 term kill", 1, State::Stopped, 1},
      {"lost run1", "", 0, State::Waiting, 1},

      {"term run1", "", 0, State::Waiting, 143},
      {"run1 term stop1 lost fault term", "start1 term", 1, State::Stopping, kStays, Reason::Disrupted},
      {"run1 term run2 ended", "start1 term", 1, State::Stopped, 143, Reason::Disrupted},
      {"run1 run2 term ended", "start1 kill", 1, State::Stopped, 143, Reason::Disrupted},
      {"run1 fault term ended", "start1", 1, State::Stopped, 143, Reason::ProgramError},
      {"run1 done term", "start1", 1, State::Succeeded, 143},

      {"fetch run1", "", 0, State::Waiting, kStays},
      {"fetch run1 run2 ready ready", "start2", 2, State::Running, kStays},
      {"fetch run1 stop1 ready", "", 1, State::Stopped, kStays},
      {"fetch run1 unfit ready run2", "", 0, State::Waiting, 1, Reason::ProgramError},
      {"fetch run1 term ready", "", 0, State::Waiting, 143},
      {"fetch lost", "", 0, State::Waiting, 1},
  };
  for (const auto& row : cases) {
    SCOPED_TRACE(row.events);
    Story story;
    for (const auto& event : split(row.events, ' ')) story.play(event);
    const Supervisor& supervisor = story.supervisor;
    EXPECT_EQ(join(story.deeds, " "), row.deeds);
    EXPECT_EQ(supervisor.attempt(), row.attempt);
    EXPECT_EQ(supervisor.state(), row.state);
    EXPECT_EQ(supervisor.exitCode(story.now), row.exitCode);
    EXPECT_EQ(supervisor.fault() ? std::optional(supervisor.fault()->failure.reason) : std::nullopt, row.reason);
  }
}

TEST(Supervisor, TheHangTimeoutIsThatOfTheAttemptsLatestRunOrder) {
  Supervisor supervisor;
  const auto after = [&](Action action, int attempt, int seconds) {
    supervisor.onOrder({.action = action, .attempt = attempt, .hangSeconds = seconds});
    return supervisor.hangTimeout();
  };
  EXPECT_EQ(after(Action::Run, 2, 5), 5s);
  EXPECT_EQ(after(Action::Run, 2, 7), 7s);
  EXPECT_EQ(after(Action::Wait, 2, 0), 7s);
  EXPECT_EQ(after(Action::Run, 1, 9), 7s);
  after(Action::Run, 3, 11);
  after(Action::Run, 3, 13);
  supervisor.onEnded(false, Time());
  EXPECT_EQ(supervisor.hangTimeout(), 13s);
}

TEST(Supervisor, NoHistoryStartsAnAttemptTwiceOrExitsWithZeroUnearned) {
  const auto events = split("run run run stop ease wait fault ended ended done 29s 29s term won lost", ' ');
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    Story story;
    std::string history;
    std::set<int> stopped;
    int started = 0;
    bool alive = false;
    bool won = false;
    for (int step = 0; step < 30 && !story.supervisor.exitCode(story.now); ++step) {
      const std::size_t pick = random() % (events.size() - (step < 15 ? 3 : 0));
      const int attempt = 1 + static_cast<int>(random() % 5);
      const std::string event = events[pick] + (pick < 6 ? std::to_string(attempt) : "");
      history += event + " ";
      if (event.starts_with("stop") || event.starts_with("ease")) stopped.insert(attempt);
      alive = alive && event != "ended" && event != "done";
      won = won || event == "won";
      story.play(event);
      for (const auto& deed : std::exchange(story.deeds, {})) {
        ASSERT_EQ(alive, !deed.starts_with("start")) << history;
        if (alive) continue;
        ASSERT_GT(deed.back() - '0', started) << history;
        started = deed.back() - '0';
        ASSERT_FALSE(stopped.contains(started)) << history;
        alive = true;
      }
      const State state = story.supervisor.state();
      const auto exitCode = story.supervisor.exitCode(story.now);
      ASSERT_EQ(alive, state == State::Running || state == State::Stopping) << history;
      ASSERT_FALSE(alive && exitCode) << history;
      ASSERT_TRUE(exitCode != 0 || won || state == State::Succeeded) << history;
    }
  }
}

const Time kFirstPoll = Time() + 1h;

TEST(PollSchedule, AChangeOfStateGoesAtOnceAndMetricsOnceASecond) {
  PollSchedule schedule;
  EXPECT_LE(schedule.due(), kFirstPoll);
  schedule.send(kFirstPoll);
  EXPECT_EQ(schedule.due(), kNever);
  schedule.metricsChanged();
  EXPECT_EQ(schedule.due(), kFirstPoll + 1s);
  schedule.stateChanged();
  EXPECT_LE(schedule.due(), kFirstPoll);
}

TEST(PollSchedule, AReleasedPollCausesNoRequest) {
  PollSchedule schedule;
  const auto first = schedule.send(kFirstPoll);
  const auto second = schedule.send(kFirstPoll);
  schedule.answered(first, false);
  EXPECT_EQ(schedule.due(), kNever);
  schedule.answered(second, true);
  EXPECT_EQ(schedule.due(), kFirstPoll);
}

TEST(PollSchedule, AnOperatorThatHoldsNoPollIsNotFlooded) {
  PollSchedule schedule;
  schedule.answered(schedule.send(kFirstPoll), false);
  EXPECT_EQ(schedule.due(), kFirstPoll + PollSchedule::kIdleInterval);
}

TEST(PollSchedule, RetriesBackOffUntilAnAnswer) {
  PollSchedule schedule;
  for (const auto delay : {50ms, 100ms, 200ms, 400ms, 800ms, 1000ms, 1000ms}) {
    schedule.send(kFirstPoll);
    schedule.failed(kFirstPoll);
    EXPECT_EQ(schedule.due(), kFirstPoll + delay);
  }
  schedule.answered(schedule.send(kFirstPoll), true);
  schedule.send(kFirstPoll);
  schedule.failed(kFirstPoll);
  EXPECT_EQ(schedule.due(), kFirstPoll + 50ms);
}

TEST(PollSchedule, AStandbyIsRetriedPromptlyUntilThereSeemsToBeNoLeader) {
  PollSchedule schedule;
  for (int round = 0; round < 2; ++round) {
    for (int count = 0; count < PollSchedule::kPromptRetries; ++count) {
      schedule.send(kFirstPoll);
      EXPECT_TRUE(schedule.metStandby(kFirstPoll));
      EXPECT_EQ(schedule.due(), kFirstPoll + PollSchedule::kPromptRetry);
    }
    for (const auto delay : {50ms, 100ms}) {
      schedule.send(kFirstPoll);
      EXPECT_FALSE(schedule.metStandby(kFirstPoll));
      EXPECT_EQ(schedule.due(), kFirstPoll + delay);
    }
    schedule.answered(schedule.send(kFirstPoll), true);
  }
}

TEST(PollSchedule, NothingGoesOutBeforeRetryAfter) {
  for (const auto& [asked, waited] : {std::pair(3s, 3s), {0s, 1s}, {-5s, 1s}, {86400s, 30s}}) {
    PollSchedule schedule;
    schedule.send(kFirstPoll);
    schedule.throttled(kFirstPoll, asked);
    EXPECT_EQ(schedule.due(), kFirstPoll + waited);
    schedule.stateChanged();
    EXPECT_EQ(schedule.due(), kFirstPoll + waited);
  }
}

TEST(PollSchedule, CeaselessChangeUsesHalfOfWhatTheOperatorAllows) {
  PollSchedule schedule;
  std::vector<Time> sent;
  for (Time now = kFirstPoll; now < kFirstPoll + 10s; now = std::max(now, schedule.due())) {
    schedule.answered(schedule.send(now), true);
    schedule.stateChanged();
    sent.push_back(now);
    ASSERT_LT(sent.size(), 15 + 5 * 10);
  }
  EXPECT_EQ(std::count(sent.begin(), sent.end(), kFirstPoll), 15);
}

TEST(RequestBody, TheLargestReportFitsAndLosesOnlyMetrics) {
  const auto text = [](std::size_t bytes) { return std::string(bytes, '\x01'); };  // six bytes each in JSON
  protocol::Report report;
  report.failure =
      report.stall = {Reason::Hang, 3, 137, text(protocol::kMaxMessageBytes), text(protocol::kMaxLogTailBytes)};
  for (int i = 0; i < 40; ++i) report.metrics[text(250) + std::to_string(i)] = text(protocol::kMaxMetricBytes);
  const std::string body = requestBody(report);
  EXPECT_LE(body.size(), protocol::kMaxReportBytes);
  const auto read = protocol::decodeReport(body);
  EXPECT_EQ(std::tie(read.failure, read.stall), std::tie(report.failure, report.stall));
  EXPECT_FALSE(read.metrics.empty());
}

TEST(TerminationMessage, AlwaysFitsAndKeepsTheOutcome) {
  std::mt19937 random(1);
  const auto text = [&](std::size_t most) {
    std::string bytes(random() % (most + 1), ' ');
    for (char& byte : bytes) byte = "\x01\x01\x01\"\xff\na"[random() % 7];  // JSON makes most of them longer
    return bytes;
  };
  for (int round = 0; round < 100; ++round) {
    protocol::Report report{.attempt = 2, .state = State::Stopped};
    report.failure = {Reason::OutOfMemory, 3, 137, text(protocol::kMaxMessageBytes), text(protocol::kMaxLogTailBytes)};
    if (round % 2 == 0) report.stall = report.failure;
    for (int i = 0; i < round % 40; ++i) report.metrics[std::to_string(i)] = text(protocol::kMaxMetricBytes);
    const std::string message = terminationMessage(report);
    ASSERT_LE(message.size(), protocol::kMaxTerminationBytes);
    const auto read = protocol::decodeReport(message);
    const auto whole = protocol::decodeReport(encode(report));
    ASSERT_EQ(std::tie(read.state, read.failure->exitCode, read.failure->message),
              std::tie(whole.state, whole.failure->exitCode, whole.failure->message));
    ASSERT_TRUE(whole.failure->logTail.ends_with(read.failure->logTail));
  }
}

}  // namespace
}  // namespace trainyard::run
