#include "worker/data/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace trainyard::data {
namespace {

// Returns the place after the closing quote, or npos.
std::size_t unquote(std::string_view row, std::size_t opening, std::string& field) {
  for (std::size_t at = opening + 1;;) {
    const std::size_t quote = row.find('"', at);
    if (quote == row.npos) return quote;
    field.append(row, at, quote - at);
    if (!row.substr(quote).starts_with("\"\"")) return quote + 1;
    field += '"';
    at = quote + 2;
  }
}

char delimiterOf(std::string_view header) {
  char best = ',';
  std::size_t most = 1;
  for (const char candidate : {'\t', ';', ',', '|'}) {
    std::size_t fields = 1;
    bool quoted = false;
    for (const char character : header) {
      quoted ^= character == '"';
      fields += !quoted && character == candidate;
    }
    if (fields > most) best = candidate, most = fields;
  }
  return best;
}

bool isBlank(const std::string& field) { return trimmed(field).empty(); }

}  // namespace

bool splitRow(std::string_view row, char delimiter, Fields& fields) {
  std::size_t count = 0;
  for (std::size_t at = 0; at <= row.size(); ++count) {
    if (count == fields.size()) fields.emplace_back();
    std::string& field = fields[count];
    std::size_t first = at;
    while (first < row.size() && row[first] == ' ') ++first;
    std::size_t end = at;
    bool quoted = first < row.size() && row[first] == '"';
    if (quoted) {
      field.clear();
      end = unquote(row, first, field);
      if (end == row.npos) return false;
      while (end < row.size() && row[end] == ' ') ++end;
      quoted = end == row.size() || row[end] == delimiter;
    }
    if (!quoted) {
      for (end = at; end < row.size() && row[end] != delimiter;) ++end;
      field.assign(row, at, end - at);
    }
    at = end + 1;
  }
  fields.resize(count);
  return true;
}

std::optional<double> parseNumber(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;
  return std::nullopt;
}

// Within a quoted field, only a quote that is not doubled can.
static bool mayCloseQuote(std::string_view text) {
  for (auto at = text.find('"'); at != text.npos; at = text.find('"', at + 2)) {
    if (!text.substr(at).starts_with(R"("")")) return true;
  }
  return false;
}

Table::Table(const std::filesystem::path& path, std::stop_token stop) : lines_(path, std::move(stop)) {
  // Excel takes a first line such as "sep=;" for a hint.
  while (std::all_of(fields_.begin(), fields_.end(), isBlank) || lines_.text().starts_with("sep=")) {
    if (!lines_.next()) refuse(path, "is empty; it needs a header and rows");
    delimiter_ = delimiterOf(lines_.text());
    readRow();
  }
  headerLine_ = lines_.place().line;
  header_ = fields_;
  for (const std::string& name : header_) names_.push_back(name.starts_with("Unnamed: ") ? "" : folded(name));
  while (!names_.empty() && names_.back().empty()) names_.pop_back();
  for (std::size_t column = 0; column < names_.size(); ++column) columns_.emplace(names_[column], column);
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  const auto [found, end] = columns_.equal_range(folded(name));
  if (found == end) return std::nullopt;
  if (std::next(found) != end) {
    refuse({lines_.place().file, headerLine_}, "has two columns named " + inQuotes(name) + "; rename one");
  }
  return found->second;
}

std::size_t Table::column(const std::string& name, const std::string& key) const {
  if (const auto found = find(name)) return *found;
  refuse({lines_.place().file, headerLine_}, "has no column " + inQuotes(name) + " (it has " + listing(header_) +
                                                 "); start the file with a header that names it" +
                                                 (key.empty() ? "" : ", or set " + key));
}

bool Table::next() {
  do {
    if (!lines_.next()) return false;
    readRow();
  } while (std::all_of(fields_.begin(), fields_.end(), isBlank) || fields_ == header_);
  if (fields_.size() < names_.size() || !std::all_of(fields_.begin() + std::ssize(names_), fields_.end(), isBlank)) {
    refuse(lines_.place(), "has " + counted(fields_.size(), "field") + " but the header names " +
                               std::to_string(names_.size()) +
                               "; give each column one, and quote those that hold a delimiter or a line break");
  }
  return true;
}

void Table::readRow() {
  if (splitRow(lines_.text(), delimiter_, fields_)) return;
  const std::string wayOut = "; put the field in quotes, and double the quotes within it";
  for (bool closed = false; !closed;) {
    const std::size_t before = lines_.text().size();
    if (!lines_.extend()) refuse(lines_.place(), "has a quote that is never closed" + wayOut);
    closed =
        mayCloseQuote(std::string_view(lines_.text()).substr(before)) && splitRow(lines_.text(), delimiter_, fields_);
  }
  // Many TSV files know no quoting, and there two stray quotes would swallow the rows between them.
  const auto breaks = [](const std::string& field) { return field.find_first_of("\r\n") != field.npos; };
  const auto swallows = [&](const std::string& field) {
    return breaks(field) && (trimmed(field).starts_with('"') || field.find('\t') != field.npos);
  };
  if (delimiter_ == '\t' && std::any_of(fields_.begin(), fields_.end(), swallows)) {
    refuse(lines_.place(), "has a quote that seems to run on into the next row; remove it, or save the file as CSV");
  }
}

void Table::reject(std::size_t column, const std::string& why) const {
  refuse(lines_.place(),
         "has " + inQuotes(fields_[column]) + " in the column " + inQuotes(header_[column]) + ", " + why);
}

std::optional<double> Table::numberIfAny(std::size_t column) {
  const std::string& text = fields_[column];
  std::optional<double> value = parseNumber(text);
  if (const std::size_t mark = delimiter_ == ';' ? text.find_first_of(".,") : text.npos; mark != text.npos) {
    value = parseNumber(std::string(text).replace(mark, 1, "."));
    if (value && !decimalMark_) decimalMark_ = text[mark];
    if (value && decimalMark_ != text[mark]) {
      reject(column, "but the file has both decimal points and commas; use one of them, and no mark for thousands");
    }
  }
  if (!value && (folded(text) == "true" || folded(text) == "false")) value = folded(text) == "true";
  return value && std::isfinite(*value) ? value : std::nullopt;
}

float Table::number(std::size_t column, std::string_view wayOut) {
  const auto result = static_cast<float>(numberIfAny(column).value_or(NAN));
  if (std::isfinite(result)) return result;
  reject(column, "which is not a finite number; write one like -1234.5, or " + std::string(wayOut));
}

}  // namespace trainyard::data
