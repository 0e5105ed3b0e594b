// What trainyard-run and the operator say to each other. Old pods outlive operator upgrades, so messages only ever
// gain fields, and readers ignore the fields they do not know.
//
// A supervisor POSTs its whole state as a Report and gets its Order. If that is the order it already holds, the
// answer waits until the order changes, a later report of the same pod arrives, or kLongestPoll has passed. That
// later report follows on the same connection, without waiting for the answer.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard::protocol {

inline constexpr const char* kReportPath = "/v1/report";
inline constexpr const char* kServerName = "trainyard-operator";  // in its certificate, whatever its address
inline constexpr const char* kAudience = "trainyard.dev/operator";
inline constexpr std::chrono::seconds kLongestPoll{10};

// The files of a pod's channel folder. The kubelet replaces them while the pod runs.
inline constexpr const char* kTokenFile = "token";
inline constexpr const char* kAuthorityFile = "ca.crt";
inline constexpr const char* kAddressFile = "address";  // "10.0.0.1:443" or "[fd00::1]:443", never a name

inline constexpr const char* kAddressVariable = "TRAINYARD_POD_IP";

inline constexpr std::size_t kMaxReportBytes = 65536;
inline constexpr std::size_t kMaxTerminationBytes = 4096;  // the kubelet cuts what is longer
inline constexpr std::size_t kMaxMessageBytes = 512;
inline constexpr std::size_t kMaxLogTailBytes = 2048;
inline constexpr std::size_t kMaxMetricBytes = 64;

enum class Action {
  Wait,  // start nothing, stop nothing
  Run,   // start `attempt`, unless it or a later one was started or stopped before
  Stop,  // end `attempt`. One that never started counts as stopped, and can no longer start
  Exit,  // the job has finished: end all processes and exit
};

struct Order {
  Action action = Action::Wait;
  int attempt = 0;
  int nodeRank = 0;                // Run
  std::vector<std::string> peers;  // Run: each node's IP address, by node rank
  bool graceful = false;           // Stop: SIGTERM and the full grace period, rather than a moment before SIGKILL
  bool succeeded = false;          // Exit: the job's result
  int hangSeconds = 0;             // Run: report a stall after this long without output; 0 for never
  bool hung = false;               // Stop: every node has stalled, so this node's stall becomes its failure
  std::string secret;              // Run: the same for all of the attempt's members, and known to nobody else

  bool operator==(const Order&) const = default;
};

enum class State {
  Waiting,    // no attempt yet
  Running,    // the attempt's processes have been started
  Stopping,   // it failed or was told to stop, and some process is left
  Stopped,    // it failed or was stopped, and no descendant is left
  Succeeded,  // every process exited with 0 unasked, and no descendant is left
};

// In the order in which causes are believed: a peer's lost connection is the result of one of the others.
enum class Reason { Disrupted, OutOfMemory, ProgramError, Hang, ConnectionError };

struct Failure {
  Reason reason = Reason::ProgramError;
  std::optional<int> rank;      // across all nodes; unknown when no single rank is to blame
  std::optional<int> exitCode;  // the rank's own; 128 + n after signal n
  std::string message;          // one line, without rank or exit code: "ValueError: bad shape", "killed by SIGKILL"
  std::string logTail;          // the last lines before the failure
  std::chrono::milliseconds age{0};  // at the time of sending, so that no two clocks are compared
  bool fatal = false;                // another attempt would fail in the same way

  bool operator==(const Failure&) const = default;
};

struct Progress {
  std::optional<std::int64_t> epoch;
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> totalSteps;
  std::optional<std::int64_t> etaSeconds;

  bool operator==(const Progress&) const = default;
};

// Also the container's termination message, which the operator reads if the pod ended while it was away.
struct Report {
  std::uint64_t sequence = 0;  // grows with each request, so that an overtaken one is recognised
  int attempt = 0;             // the latest that was started or stopped
  State state = State::Waiting;
  std::optional<Failure> failure;  // of `attempt`. Dying of an ordered stop is not a failure
  // While Running and without output for the order's hangSeconds. Its age is that of the last output, and it has a rank
  // only if one is seen to be frozen. A report goes out at once when it comes, goes or changes its rank.
  std::optional<Failure> stall;
  Progress progress;
  std::map<std::string, std::string> metrics;  // the latest value of each, other than those in `progress`
  Action heldAction = Action::Wait;            // these two name the last order received
  int heldAttempt = 0;
  // Waiting, but not ready: it is fetching code or data. If that fails for good the pod exits, with this and `failure`.
  bool preparing = false;
  bool trained = false;  // Running: its processes have succeeded, and only the upload is left
  std::string activity;  // one line on the transfer or installation under way, or on why it is being tried again
  std::string address;   // the pod's IP, which its status may show only a second later

  bool operator==(const Report&) const = default;
};

std::string_view name(Reason reason);

// Bytes that are not UTF-8 become U+FFFD.
std::string encode(const Order& order);
std::string encode(const Report& report);

// Both throw std::invalid_argument on a malformed message. An unknown action reads as Wait.
Order decodeOrder(std::string_view text);
Report decodeReport(std::string_view text);

}  // namespace trainyard::protocol
