#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/problem.h"

namespace trainyard::config {

enum class Need { Optional, Required };

template <typename T>
struct Range {
  T min;
  T max;
};

// One object of the configuration. Each getter answers nothing when its key is absent, null or wrong, and records what
// is wrong. The keys that were asked for are the valid ones, so no list of them can drift from the code.
class Section {
 public:
  using Reader = std::function<void(Section&)>;

  // Calls `reader` on `value`, then refuses the keys that it did not ask for.
  static void read(const nlohmann::json& value, const std::string& path, Problems& problems, const Reader& reader);

  void section(const std::string& key, Need need, const Reader& reader);
  std::optional<bool> flag(const std::string& key);
  std::optional<std::string> text(const std::string& key);
  std::optional<double> number(const std::string& key, Range<double> range);
  std::optional<std::int64_t> integer(const std::string& key, Range<std::int64_t> range, Need need = Need::Optional);
  std::optional<std::vector<std::int64_t>> integers(const std::string& key, Range<std::int64_t> range, Need need);
  std::optional<std::string> choice(const std::string& key, const std::vector<std::string>& names,
                                    Need need = Need::Optional);
  // One name, or a list of them.
  std::vector<std::string> choices(const std::string& key, const std::vector<std::string>& names);

  void refuse(const std::string& key, std::string message);

 private:
  Section(const nlohmann::json& object, std::string path, Problems& problems);

  const nlohmann::json* find(const std::string& key, Need need, const std::string& expected);
  void mismatch(const std::string& key, const nlohmann::json& found, const std::string& expected);
  std::optional<std::int64_t> asInteger(const std::string& key, const nlohmann::json& value, Range<std::int64_t> range);
  std::optional<std::string> asChoice(const std::string& key, const nlohmann::json& value,
                                      const std::vector<std::string>& names);
  std::string pathOf(const std::string& key) const;

  const nlohmann::json& object_;
  std::string path_;
  Problems& problems_;
  std::vector<std::string> knownKeys_;
};

}  // namespace trainyard::config
