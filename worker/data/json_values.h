#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "worker/data/refusal.h"

namespace trainyard::data {

// A column of a table, or a member of each object in JSON Lines.
struct Column {
  std::string name;
  std::string key;  // of the configuration, which gives the name
};

// The members of the object on one line, with numbers and booleans as text. Throws, naming the line.
std::vector<std::string> readMembers(std::string_view line, const std::vector<Column>& columns, const Place& place);

// The id2label of a JSON file. Empty if there is none, or if it has only stand-ins like LABEL_0.
std::vector<std::string> readLabelNames(const std::filesystem::path& path);

// The `features` of such a file.
std::vector<std::string> readFeatureNames(const std::filesystem::path& path);

}  // namespace trainyard::data
