#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/data/lines.h"

namespace trainyard::data {

using Fields = std::vector<std::string>;

// Splits a row as RFC 4180 has it, except that a field that goes on after its closing quote is taken as it stands.
// False if a quote is still open at the end.
bool splitRow(std::string_view row, char delimiter, Fields& fields);

// A number as spreadsheets and Python write it, with a decimal point.
std::optional<double> parseNumber(std::string_view text);

// The rows of a CSV or TSV file that has a header. Throws, naming the line.
class Table {
 public:
  // Reads the header, which also tells the delimiter.
  explicit Table(const std::filesystem::path& path, std::stop_token stop = {});

  // Folded. That of an index that pandas wrote is empty.
  const Fields& names() const { return names_; }
  const Fields& header() const { return header_; }
  char delimiter() const { return delimiter_; }
  const Lines& lines() const { return lines_; }

  std::optional<std::size_t> find(std::string_view name) const;
  // `key` is the one that names the column, if there is any.
  std::size_t column(const std::string& name, const std::string& key) const;

  // Moves to the next row that is neither blank nor the header again. False at the end.
  bool next();
  const std::string& field(std::size_t column) const { return fields_[column]; }
  // Unset unless the field is a finite number, `true` or `false`. With `;` for a delimiter it may have a decimal comma.
  std::optional<double> numberIfAny(std::size_t column);
  // Refuses any other field. `wayOut` is the choice besides correcting it.
  float number(std::size_t column, std::string_view wayOut = "remove the column");

 private:
  void readRow();
  [[noreturn]] void reject(std::size_t column, const std::string& why) const;

  Lines lines_;
  char delimiter_ = ',';
  std::int64_t headerLine_ = 0;
  Fields header_;
  Fields names_;
  std::multimap<std::string, std::size_t> columns_;  // by name
  Fields fields_;
  char decimalMark_ = '\0';  // the first that was met
};

}  // namespace trainyard::data
