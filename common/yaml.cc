#include "common/yaml.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <stdexcept>

namespace trainyard {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 64;
constexpr int kMaxValues = 200'000;

template <typename Number, typename... Base>
std::optional<Number> parseWhole(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<json> parseNumber(std::string text) {
  if (text.find_first_of("+-.0123456789") != 0) return std::nullopt;
  std::erase(text, '_');
  const int sign = text[0] == '-' ? -1 : 1;
  const std::string_view digits = std::string_view(text).substr(text[0] == '-' || text[0] == '+' ? 1 : 0);
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  for (const auto& [prefix, base] :
       {std::pair<std::string_view, int>{"0x", 16}, {"0o", 8}, {"0b", 2}, {"0", 8}, {"", 10}}) {
    if (!digits.starts_with(prefix) || digits.substr(prefix.size()).starts_with('-')) continue;
    if (const auto whole = parseWhole<std::int64_t>(digits.substr(prefix.size()), base)) return json(sign * *whole);
  }
  if (const auto real = parseWhole<double>(digits)) return json(sign * *real);
  return std::nullopt;
}

json plainScalar(const std::string& text) {
  static const std::set<std::string> kTrue{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"};
  static const std::set<std::string> kFalse{"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"};
  if (kTrue.contains(text)) return true;
  if (kFalse.contains(text)) return false;
  return parseNumber(text).value_or(json(text));
}

std::runtime_error errorAt(const YAML::Mark& mark, const std::string& message) {
  return std::runtime_error("line " + std::to_string(mark.line + 1) + ": " + message);
}

class Converter {
 public:
  json convert(const YAML::Node& node, int depth) {
    if (depth > kMaxDepth) throw errorAt(node.Mark(), "nested deeper than " + std::to_string(kMaxDepth) + " levels");
    if (++values_ > kMaxValues) {
      throw errorAt(node.Mark(), "more than " + std::to_string(kMaxValues) + " values once aliases are expanded");
    }
    if (node.IsMap()) return convertMap(node, depth);
    if (node.IsSequence()) {
      json list = json::array();
      for (const auto& item : node) list.push_back(convert(item, depth + 1));
      return list;
    }
    if (!node.IsScalar()) return nullptr;
    const bool quoted = node.Tag() == "!" || node.Tag() == "tag:yaml.org,2002:str";
    return quoted ? json(text(node)) : plainScalar(text(node));
  }

 private:
  static const std::string& text(const YAML::Node& scalar) {
    try {
      std::ignore = json(scalar.Scalar()).dump();
    } catch (const json::type_error&) {
      throw errorAt(scalar.Mark(), "the text is not valid UTF-8; save the file as UTF-8");
    }
    return scalar.Scalar();
  }

  json convertMap(const YAML::Node& node, int depth) {
    json own = json::object();
    json inherited = json::object();
    for (const auto& entry : node) {
      if (!entry.first.IsScalar()) throw errorAt(entry.first.Mark(), "a key must be plain text");
      const std::string& key = text(entry.first);
      json value = convert(entry.second, depth + 1);
      if (key == "<<" && entry.first.Tag() == "?") {
        for (const json& base : value.is_array() ? value : json::array({value})) {
          if (!base.is_object()) throw errorAt(entry.first.Mark(), "<< takes a mapping or a list of mappings");
          inherited.insert(base.begin(), base.end());
        }
      } else if (!own.emplace(key, std::move(value)).second) {
        throw errorAt(entry.first.Mark(), "the key \"" + key + "\" appears twice; keep one");
      }
    }
    own.insert(inherited.begin(), inherited.end());
    return own;
  }

  int values_ = 0;
};

// Only simple words go bare. yaml-cpp would also leave bare some that readers take for numbers, dates or syntax.
void emitString(YAML::Emitter& out, const std::string& text) {
  const auto simple = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("-_./=:").find(letter) != std::string_view::npos;
  };
  const std::size_t start = text.starts_with("--") ? 2 : 0;
  const bool word =
      text.size() > start && (std::isalpha(static_cast<unsigned char>(text[start])) != 0 || text[start] == '/');
  if (!word || !std::ranges::all_of(text, simple) || !plainScalar(text).is_string()) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, item] : value.items()) {
      emitString(out << YAML::Key, key);
      emit(out << YAML::Value, item);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const auto& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emitString(out, value.get_ref<const std::string&>());
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

}  // namespace

std::vector<json> parseYaml(const std::string& text) {
  std::vector<json> documents;
  try {
    Converter converter;
    for (const auto& node : YAML::LoadAll(text)) {
      if (!node.IsNull()) documents.push_back(converter.convert(node, 0));
    }
  } catch (const YAML::Exception& error) {
    const bool tabs = text.find("\n\t") != std::string::npos;
    throw errorAt(error.mark, error.msg + (tabs ? "; YAML is indented with spaces, and this file has tabs" : ""));
  }
  return documents;
}

std::string toYaml(const json& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace trainyard
