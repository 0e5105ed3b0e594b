#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "worker/protocol/messages.h"
#include "worker/run/clock.h"

namespace re2 {
class RE2;
}

namespace trainyard::run {

struct MetricRule {
  std::string name;
  std::string regex;  // its first group is the value

  bool operator==(const MetricRule&) const = default;
};

// The latest value of each metric in the output, and the progress that follows from them.
class Metrics {
 public:
  // Throws UsageError on a regex that RE2 refuses or that has no group. Of rules with one name, the last holds.
  explicit Metrics(const std::vector<MetricRule>& rules);

  void read(std::string_view wholeLines, Time now);

  // Forgets the step rate, which a restart would distort. Values stay until they are printed again.
  void restart();

  const protocol::Progress& progress() const { return progress_; }
  const std::map<std::string, std::string>& values() const { return values_; }

 private:
  struct Matcher {
    std::string name;
    std::shared_ptr<const re2::RE2> regex;
  };
  struct Sample {
    Time time;
    std::int64_t step;
  };

  bool match(const Matcher& matcher, std::string_view line);
  void estimate(Time now);

  std::vector<Matcher> matchers_;
  protocol::Progress progress_;
  std::map<std::string, std::string> values_;
  std::deque<Sample> samples_;
};

}  // namespace trainyard::run
