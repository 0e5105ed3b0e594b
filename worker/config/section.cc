#include "worker/config/section.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "common/json_fields.h"
#include "common/text.h"

namespace trainyard::config {
namespace {

using nlohmann::json;

constexpr std::size_t kLongestQuoted = 60;

std::string describe(const json& value) {
  if (value.is_object()) return "an object";
  if (value.is_array()) return "a list";
  return shorten(dumpLossy(value), kLongestQuoted);
}

template <typename T>
std::string describe(Range<T> range) {
  std::ostringstream text;
  text << (std::is_integral_v<T> ? "a whole number" : "a number") << " from " << range.min << " to " << range.max;
  return text.str();
}

std::string indexed(const std::string& key, std::size_t index) { return key + "[" + std::to_string(index) + "]"; }

}  // namespace

Section::Section(const json& object, std::string path, Problems& problems)
    : object_(object), path_(std::move(path)), problems_(problems) {}

void Section::read(const json& value, const std::string& path, Problems& problems, const Reader& reader) {
  if (!value.is_object()) {
    problems.push_back({path, "found " + describe(value) + ", expected an object"});
    return;
  }
  Section section(value, path, problems);
  const auto first = static_cast<std::ptrdiff_t>(problems.size());
  reader(section);

  // A misspelt key comes first, since it often explains the missing key that follows.
  Problems unknown;
  const auto& known = section.knownKeys_;
  for (const auto& item : value.items()) {
    if (std::find(known.begin(), known.end(), item.key()) != known.end()) continue;
    unknown.push_back(
        {section.pathOf(shorten(item.key(), kLongestQuoted)), "unknown key; " + suggestion(item.key(), known)});
  }
  problems.insert(problems.begin() + first, unknown.begin(), unknown.end());
}

void Section::section(const std::string& key, Need need, const Reader& reader) {
  // Reading an empty object in place of a required one names the keys that it must have.
  if (const json* value = find(key, Need::Optional, "")) {
    read(*value, pathOf(key), problems_, reader);
  } else if (need == Need::Required) {
    read(json::object(), pathOf(key), problems_, reader);
  }
}

std::optional<bool> Section::flag(const std::string& key) {
  const json* value = find(key, Need::Optional, "");
  if (value && value->is_boolean()) return value->get<bool>();
  if (value) mismatch(key, *value, "true or false");
  return std::nullopt;
}

std::optional<std::string> Section::text(const std::string& key) {
  const json* value = find(key, Need::Optional, "");
  if (value && value->is_string()) return value->get<std::string>();
  if (value) mismatch(key, *value, "a string");
  return std::nullopt;
}

std::optional<double> Section::number(const std::string& key, Range<double> range) {
  const json* value = find(key, Need::Optional, "");
  if (!value) return std::nullopt;
  const double number = value->is_number() ? value->get<double>() : NAN;
  if (number >= range.min && number <= range.max) return number;
  mismatch(key, *value, describe(range));
  return std::nullopt;
}

std::optional<std::int64_t> Section::integer(const std::string& key, Range<std::int64_t> range, Need need) {
  const json* value = find(key, need, describe(range));
  return value ? asInteger(key, *value, range) : std::nullopt;
}

std::optional<std::vector<std::int64_t>> Section::integers(const std::string& key, Range<std::int64_t> range,
                                                           Need need) {
  const std::string expected = "a list of whole numbers";
  const json* value = find(key, need, expected);
  if (!value) return std::nullopt;
  if (!value->is_array()) {
    mismatch(key, *value, expected);
    return std::nullopt;
  }
  std::vector<std::int64_t> numbers;
  for (const json& element : *value) {
    const auto number = asInteger(indexed(key, numbers.size()), element, range);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<std::string> Section::choice(const std::string& key, const std::vector<std::string>& names, Need need) {
  const json* value = find(key, need, join(names, " or "));
  return value ? asChoice(key, *value, names) : std::nullopt;
}

std::vector<std::string> Section::choices(const std::string& key, const std::vector<std::string>& names) {
  std::vector<std::string> chosen;
  const json* value = find(key, Need::Optional, "");
  if (!value) return chosen;
  const bool list = value->is_array();
  for (std::size_t i = 0; i < (list ? value->size() : 1); ++i) {
    const auto name = list ? asChoice(indexed(key, i), (*value)[i], names) : asChoice(key, *value, names);
    if (!name) break;
    chosen.push_back(*name);
  }
  return chosen;
}

void Section::refuse(const std::string& key, std::string message) {
  problems_.push_back({pathOf(key), std::move(message)});
}

const json* Section::find(const std::string& key, Need need, const std::string& expected) {
  knownKeys_.push_back(key);
  const json& value = member(object_, key.c_str());
  if (!value.is_null()) return &value;
  if (need == Need::Required) refuse(key, "is required; set it to " + expected);
  return nullptr;
}

void Section::mismatch(const std::string& key, const json& found, const std::string& expected) {
  refuse(key, "found " + describe(found) + ", expected " + expected);
}

std::optional<std::int64_t> Section::asInteger(const std::string& key, const json& value, Range<std::int64_t> range) {
  // Through a double, so that 1e3 is accepted. No range here goes beyond 2^53, where that would lose digits.
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number == std::floor(number) && number >= range.min && number <= range.max) {
    return static_cast<std::int64_t>(number);
  }
  mismatch(key, value, describe(range));
  return std::nullopt;
}

std::optional<std::string> Section::asChoice(const std::string& key, const json& value,
                                             const std::vector<std::string>& names) {
  // YAML reads a bare `no` as false.
  if (value == false && std::find(names.begin(), names.end(), "no") != names.end()) return "no";
  if (!value.is_string()) {
    mismatch(key, value, join(names, " or "));
    return std::nullopt;
  }
  const auto& name = value.get_ref<const std::string&>();
  if (std::find(names.begin(), names.end(), name) != names.end()) return name;
  refuse(key, describe(value) + " is not supported; " + suggestion(name, names));
  return std::nullopt;
}

std::string Section::pathOf(const std::string& key) const { return path_.empty() ? key : path_ + "." + key; }

}  // namespace trainyard::config
