#include "common/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "common/text.h"
#include "common/utf16.h"

namespace trainyard {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 64;
constexpr std::size_t kMaxPathBytes = 256;
constexpr int kMaxValues = 200'000;
constexpr std::size_t kMaxTextBytes = 32 << 20;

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

// A carriage return by itself ends a line too, which yaml-cpp does not know.
std::string withLineFeeds(std::string text) {
  for (auto at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

std::runtime_error tooDeep(const YAML::Mark& mark) {
  return errorAt(mark, "nested deeper than " + std::to_string(kMaxDepth) + " levels");
}

std::runtime_error tooMany(const YAML::Mark& mark) {
  return errorAt(mark, "more than " + std::to_string(kMaxValues) + " values once aliases are expanded");
}

// A first pass, which refuses what would make yaml-cpp fill the memory with nodes.
class Scout : public YAML::EventHandler {
 public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (Scout scout; parser.HandleNextDocument(scout);) continue;
  }

 private:
  using Mark = YAML::Mark;
  using Text = std::string;

  // At a comma outside all brackets yaml-cpp finds one empty document after another, and never moves on.
  void OnDocumentStart(const Mark& mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray comma or bracket");
  }
  void OnNull(const Mark& mark, YAML::anchor_t) override { count(mark); }
  void OnAlias(const Mark& mark, YAML::anchor_t) override { count(mark); }
  void OnScalar(const Mark& mark, const Text&, YAML::anchor_t, const Text&) override { count(mark); }
  void OnSequenceStart(const Mark& mark, const Text&, YAML::anchor_t, YAML::EmitterStyle::value) override {
    count(mark);
  }
  void OnMapStart(const Mark& mark, const Text&, YAML::anchor_t, YAML::EmitterStyle::value) override { count(mark); }
  void OnDocumentEnd() override {}
  void OnSequenceEnd() override {}
  void OnMapEnd() override {}

  void count(const Mark& mark) {
    if (++nodes_ > 2 * kMaxValues) throw tooMany(mark);  // each value may have a key
  }

  int start_ = -1;
  int nodes_ = 0;
};

class Converter {
 public:
  YamlLines lines;

  json convert(const YAML::Node& node, int depth, const std::string& path) {
    if (!node.Mark().is_null()) lines.add(path, node.Mark().line + 1);
    if (depth > kMaxDepth) throw tooDeep(node.Mark());
    if (++values_ > kMaxValues) throw tooMany(node.Mark());
    if (node.IsMap()) return convertMap(node, depth, path);
    if (node.IsSequence()) {
      json list = json::array();
      for (const auto& item : node)
        list.push_back(convert(item, depth + 1, path + "[" + std::to_string(list.size()) + "]"));
      return list;
    }
    return node.IsScalar() ? scalar(node) : json();
  }

 private:
  json scalar(const YAML::Node& node) {
    textBytes_ += node.Scalar().size();
    if (textBytes_ > kMaxTextBytes) {
      throw errorAt(node.Mark(),
                    "more than " + std::to_string(kMaxTextBytes >> 20) + " MiB of text once aliases are expanded");
    }
    if (node.Tag() == "!" || node.Tag() == "tag:yaml.org,2002:str") return text(node);
    if (node.Tag() == "tag:yaml.org,2002:null" && node.Scalar().empty()) return nullptr;
    static const std::set<std::string> kEndless{".inf",  ".Inf",  ".INF",  "+.inf", "+.Inf", "+.INF",
                                                "-.inf", "-.Inf", "-.INF", ".nan",  ".NaN",  ".NAN"};
    if (kEndless.contains(node.Scalar())) {
      throw errorAt(node.Mark(), node.Scalar() + " is a number that JSON cannot hold; put it in quotes");
    }
    return plainScalar(text(node));
  }

  static const std::string& text(const YAML::Node& scalar) {
    try {
      std::ignore = json(scalar.Scalar()).dump();
    } catch (const json::type_error&) {
      throw errorAt(scalar.Mark(), "the text is not valid UTF-8; save the file as UTF-8");
    }
    return scalar.Scalar();
  }

  json convertMap(const YAML::Node& node, int depth, const std::string& path) {
    json own = json::object();
    json inherited = json::object();
    for (const auto& entry : node) {
      if (!entry.first.IsScalar()) throw errorAt(entry.first.Mark(), "a key must be plain text");
      const json typed = scalar(entry.first);  // kubectl spells a key such as `on` or `0x10` as the value that it is
      const std::string key = typed.is_string() ? typed.get<std::string>() : typed.dump();
      const std::string inner = shorten(path.empty() ? key : std::string(path).append(".").append(key), kMaxPathBytes);
      lines.add(inner, entry.first.Mark().line + 1);
      json value = convert(entry.second, depth + 1, inner);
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
  std::size_t textBytes_ = 0;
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

int YamlLines::of(std::string path) const {
  for (; !path.empty(); path.resize(path.find_last_of(".[") == std::string::npos ? 0 : path.find_last_of(".["))) {
    if (lines_.contains(path)) break;
  }
  const auto found = lines_.find(path);
  return found == lines_.end() ? 1 : found->second;
}

std::vector<json> parseYaml(const std::string& text) {
  std::vector<YamlLines> unused;
  return parseYaml(text, unused);
}

std::vector<json> parseYaml(const std::string& text, std::vector<YamlLines>& lines) {
  std::vector<json> documents;
  try {
    const std::string plain = withLineFeeds(fromUtf16IfMarked(text));
    Scout::check(plain);
    Converter converter;
    for (const auto& node : YAML::LoadAll(plain)) {
      if (node.IsNull()) continue;
      documents.push_back(converter.convert(node, 0, ""));
      lines.push_back(std::exchange(converter.lines, {}));
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::BAD_FILE) throw tooDeep(error.mark);  // yaml-cpp's words for its own limit
    const bool tabs = text.find("\n\t") != std::string::npos;
    throw errorAt(error.mark, "not valid YAML or JSON (" + error.msg + ")" +
                                  (tabs ? "; YAML is indented with spaces, and this file has tabs" : ""));
  }
  return documents;
}

std::string toYaml(const json& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace trainyard
