#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace trainyard {

// The non-empty documents of a YAML or JSON text. Scalars are read as kubectl reads them (YAML 1.1: `yes` is true,
// `1e-3` a number). Throws std::runtime_error, with the line, on bad syntax, a repeated key, more than 64 levels of
// nesting or more than 200,000 values or 32 MiB of text once aliases are expanded.
std::vector<nlohmann::json> parseYaml(const std::string& text);

// Where the values of a document are in its text.
class YamlLines {
 public:
  void add(const std::string& path, int line) { lines_.emplace(path, line); }

  // Of a path such as "spec.inputs[0].name", or else of the nearest value that would hold it. The first line is 1.
  int of(std::string path) const;

 private:
  std::map<std::string, int> lines_;
};

// The same, with the lines of each document.
std::vector<nlohmann::json> parseYaml(const std::string& text, std::vector<YamlLines>& lines);

// One YAML document that parseYaml and kubectl read back as `value`.
std::string toYaml(const nlohmann::json& value);

}  // namespace trainyard
