// The texts that the supervisor reads and writes for a SageMaker program.
#include <gtest/gtest.h>

#include "worker/run/container_files.h"
#include "worker/run/failure_file.h"
#include "worker/run/preparation.h"

namespace trainyard::run {
namespace {

using protocol::Reason;

TEST(HostNames, ReplaceThoseOfTheLastAttemptAndKeepTheRest) {
  const std::string first = withHostNames("::1 localhost", {"10.0.0.1", "10.0.0.2", "10.0.0.3"}, "a-0-0.a-0");
  const std::string second = withHostNames(first, {"fd00::1", "", "10.0.0.9"}, "a-0-0.a-0");
  EXPECT_TRUE(second.starts_with("::1 localhost\n#"));
  EXPECT_TRUE(second.ends_with("trainyard-run\nfd00::1\talgo-1 a-0-0.a-0\n10.0.0.9\talgo-3 a-0-2.a-0\n"));
  EXPECT_EQ(withHostNames(second, {"10.0.0.1", "10.0.0.2", "10.0.0.3"}, "a-0-0.a-0"), first);
}

TEST(DefaultInterface, IsThatOfTheRouteToEverywhere) {
  EXPECT_EQ(defaultInterface("Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\n"
                             "tun0\t00000000\t0100080A\t0003\t0\t0\t0\t00000080\t0\n"
                             "ens5\t00000000\t0100000A\t0003\t0\t0\t0\t00000000\t0\n"),
            "ens5");
  EXPECT_EQ(defaultInterface(""), "eth0");
}

TEST(FailureFile, SpeaksForARankThatEndedByItself) {
  const std::string lost = "RuntimeError: Connection reset by peer";
  const struct {
    Reason reason;
    int exitCode;
    std::string text;
    Reason newReason;
    std::string message;
  } cases[] = {
      {Reason::ProgramError, 255, "\xEF\xBB\xBF  no\r\n\r\n\tdata\a\n", Reason::ProgramError, "no data"},
      {Reason::ProgramError, 1, " \r\n", Reason::ProgramError, "printed"},
      {Reason::ProgramError, 1, "Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'x'",
       Reason::ProgramError, "KeyError: 'x'"},
      {Reason::ProgramError, 1, std::string(600, 'x'), Reason::ProgramError, std::string(509, 'x') + "..."},
      {Reason::ProgramError, 255, lost, Reason::ConnectionError, lost},
      {Reason::ProgramError, 1, "CUDA out of memory", Reason::OutOfMemory, "CUDA out of memory"},
      {Reason::ConnectionError, 1, "training failed", Reason::ConnectionError, "training failed"},
      {Reason::OutOfMemory, 1, lost, Reason::OutOfMemory, "printed"},
      {Reason::ProgramError, 139, lost, Reason::ProgramError, "printed"},
      {Reason::Hang, 0, "not finished", Reason::Hang, "printed"},
  };
  for (const auto& row : cases) {
    SCOPED_TRACE(row.text);
    const auto failure = explainedBy({.reason = row.reason, .exitCode = row.exitCode, .message = "printed"}, row.text);
    EXPECT_EQ(failure.reason, row.newReason);
    EXPECT_EQ(failure.message, row.message);
  }
}

TEST(PipError, IsItsLastErrorThatSaysSomething) {
  const auto cause = [](const std::string& output) {
    LogTail tail(4096);
    tail.add(output, Time());
    return pipError(tail.lines());
  };
  EXPECT_EQ(cause("ERROR: Cannot install a and b\nThe conflict is caused by:\nERROR: ResolutionImpossible: see\n"),
            "Cannot install a and b");
  EXPECT_EQ(cause("      KeyError: 'CUDA_HOME'\n      [end of output]\nERROR: Failed building wheel for a\n"),
            "Failed building wheel for a: KeyError: 'CUDA_HOME'");
  EXPECT_EQ(cause("python: No module named pip\n"), "");
}

}  // namespace
}  // namespace trainyard::run
