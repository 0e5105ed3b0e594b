#include "worker/serve/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/data/table.h"
#include "worker/serve/field.h"

namespace trainyard::serve {
namespace {

using data::Fields;

class Rows {
 public:
  explicit Rows(std::string_view body) : rest_(body) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  // Moves to the next that is not blank. False at the end.
  bool next(Fields& fields) {
    while (!rest_.empty()) {
      line_ = nextLine_;
      if (!data::splitRow(takeRow(), ',', fields))
        refuse("has a quote that is never closed; double those within a field");
      if (std::ranges::any_of(fields, [](const std::string& field) { return !data::trimmed(field).empty(); }))
        return true;
    }
    return false;
  }

  [[noreturn]] void refuse(const std::string& reason, Status status = Status::BadRequest) const {
    throw Refusal("line " + std::to_string(line_) + ": " + reason, status);
  }

 private:
  std::string_view takeRow() {
    std::size_t end = 0;
    for (bool quoted = false; end < rest_.size() && (quoted || (rest_[end] != '\n' && rest_[end] != '\r')); ++end) {
      quoted ^= rest_[end] == '"';
    }
    const std::string_view row = rest_.substr(0, end);
    nextLine_ += 1 + std::ranges::count(row, '\n');
    rest_.remove_prefix(std::min(rest_.size(), end + (rest_.substr(end).starts_with("\r\n") ? 2 : 1)));
    return row;
  }

  std::string_view rest_;
  std::int64_t line_ = 1;
  std::int64_t nextLine_ = 1;
};

// Not finite if it is no feature.
float featureOf(const std::string& field) {
  if (const auto number = data::parseNumber(field)) return static_cast<float>(*number);
  const std::string word = data::folded(field);
  return word == "true" ? 1 : word == "false" ? 0 : NAN;
}

// Empty unless the row is a header. Names may be numbers, so one of numbers alone must have them all.
std::vector<std::size_t> columnsByName(const Rows& rows, const Fields& header, const Fields& names) {
  const bool hasWords = std::ranges::any_of(header, [](const auto& field) { return std::isnan(featureOf(field)); });
  std::multimap<std::string, std::size_t> given;
  for (const std::string& name : header) given.emplace(data::folded(name), given.size());
  std::vector<std::size_t> columns;
  const std::string* missing = nullptr;
  for (const std::string& name : names) {
    const auto [found, end] = given.equal_range(name);
    if (found == end) {
      missing = &name;
    } else if (std::next(found) != end && hasWords) {
      rows.refuse("has two columns named " + data::inQuotes(name) + "; rename one");
    } else {
      columns.push_back(found->second);
    }
  }
  if (!missing) return columns;
  if (!hasWords || columns.empty()) return {};
  rows.refuse("has no column " + data::inQuotes(*missing) + "; the model takes " + data::listing(names));
}

}  // namespace

std::vector<std::vector<float>> readRows(std::string_view body, const Fields& names, std::int64_t width) {
  Rows rows(body);
  Fields fields;
  bool more = rows.next(fields);
  std::vector<std::size_t> columns = columnsByName(rows, fields, names);
  const bool named = !columns.empty();
  const std::size_t count = named ? fields.size() : width;
  if (named) {
    more = rows.next(fields);
  } else {
    columns.resize(width);
    std::iota(columns.begin(), columns.end(), 0);
  }
  if (!more) throw Refusal("the body has no rows; send some");

  std::vector<std::vector<float>> samples;
  for (; more; more = rows.next(fields)) {
    if (fields.size() != count) {
      rows.refuse("has " + counted(fields.size(), "field") + ", expected " + std::to_string(count) +
                  " with commas between them" + (named || names.empty() ? "" : ": " + data::listing(names)));
    }
    if (samples.size() == kMostInputs) rows.refuse("is beyond the limit of rows; send fewer at once", Status::TooLarge);
    std::vector<float>& features = samples.emplace_back();
    for (const std::size_t column : columns) {
      if (std::isfinite(features.emplace_back(featureOf(fields[column])))) continue;
      rows.refuse("has " + data::inQuotes(fields[column]) + " in column " + std::to_string(column + 1) +
                  ", which is not a finite number; write one like -1234.5");
    }
  }
  return samples;
}

}  // namespace trainyard::serve
