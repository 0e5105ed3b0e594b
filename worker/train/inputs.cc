#include "worker/train/inputs.h"

#include <stdexcept>

#include "common/files.h"
#include "common/json_fields.h"
#include "common/yaml.h"

namespace trainyard::train {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

json pretrainedConfig(const json& document) {
  const fs::path weights = textAt(document, "model", "weights");
  if (weights.empty()) return nullptr;
  if (!fs::exists(weights)) {
    throw std::runtime_error("model.weights: " + weights.string() +
                             " does not exist; name a file or a Hugging Face folder on this machine");
  }
  if (!fs::exists(weights / "config.json")) return nullptr;
  json pretrained = json::parse(readFile(weights / "config.json"), nullptr, false);
  if (pretrained.is_object()) return pretrained;
  throw std::runtime_error("model.weights: " + (weights / "config.json").string() + " is not a JSON object");
}

// A result's folder has the model's columns or, for a Transformer, its sizes, labels and tokenizer.
void replaceWeights(json& document, const fs::path& checkpoint) {
  const std::string type = textAt(document, "model", "type");
  if (type.empty()) return;
  const fs::path folder = fs::is_directory(checkpoint) ? checkpoint : fs::absolute(checkpoint).parent_path();
  if (type != "gpt2" && type != "bert") {
    document["model"]["weights"] = fs::exists(checkpoint) ? json(checkpoint.string()) : json();
    return;
  }
  const fs::path description = folder / "config.json";
  if (!fs::exists(description) || textAt(json::parse(readFile(description), nullptr, false), "model_type") != type)
    return;
  document["model"]["weights"] = folder.string();
  const std::string tokenizer = textAt(document, "dataset", "tokenizer");
  if (!tokenizer.empty() && tokenizer != "bytes" && !fs::exists(tokenizer)) document["dataset"].erase("tokenizer");
}

// Lists of plain values stay whole.
void flatten(const json& value, const std::string& path, std::map<std::string, std::string>& entries) {
  if (value.is_object() || (value.is_array() && !value.empty() && value[0].is_object())) {
    for (const auto& item : value.items()) {
      const std::string step = value.is_array() ? "[" + item.key() + "]" : (path.empty() ? "" : ".") + item.key();
      flatten(item.value(), path + step, entries);
    }
  } else if (!value.is_null()) {
    entries[path] = value.is_string() ? value.get<std::string>() : dumpLossy(value);
  }
}

}  // namespace

ConfigurationFile readConfiguration(const fs::path& path, const fs::path& checkpoint) {
  const std::string text = readFile(path);
  try {
    const auto documents = parseYaml(text);
    if (documents.size() != 1) {
      throw std::runtime_error("has " + std::to_string(documents.size()) + " documents, expected one");
    }
    json document = documents[0];
    if (!checkpoint.empty()) replaceWeights(document, checkpoint);
    ConfigurationFile file{config::parse(document, pretrainedConfig(document)),
                           document.dump(2, ' ', false, json::error_handler_t::replace)};
    flatten(document, "", file.entries);
    return file;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

}  // namespace trainyard::train
