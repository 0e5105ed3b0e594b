#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace trainyard {

// The non-empty documents of a YAML or JSON text. Scalars are read as kubectl reads them (YAML 1.1: `yes` is true,
// `1e-3` a number). Throws std::runtime_error, with the line, on bad syntax, a repeated key, more than 64 levels of
// nesting or more than 200,000 values once aliases are expanded.
std::vector<nlohmann::json> parseYaml(const std::string& text);

// One YAML document that parseYaml and kubectl read back as `value`.
std::string toYaml(const nlohmann::json& value);

}  // namespace trainyard
