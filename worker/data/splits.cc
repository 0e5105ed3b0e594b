#include "worker/data/splits.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>

#include "worker/data/lines.h"

namespace trainyard::data {
namespace {

namespace fs = std::filesystem;
using Kind = config::Dataset::Kind;
using Words = std::vector<std::string>;

constexpr std::array kKeys{"dataset.train_file", "dataset.validation_file", "dataset.test_file"};

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool saysLabels(const std::string& word) { return among(word, {"y", "label", "labels", "target", "targets"}); }

bool holdsLabels(const std::string& name) {
  const Words words = wordsOf(name);
  return std::any_of(words.begin(), words.end(), saysLabels);
}

// What the names of a file of features and of its labels have in common.
Words stemOf(const std::string& name) {
  Words words = wordsOf(name);
  if (const auto idx = std::find(words.begin(), words.end(), "idx"); idx != words.end()) words.erase(idx, words.end());
  std::erase_if(words, [](const std::string& word) {
    return saysLabels(word) || among(word, {"x", "features", "images", "inputs", "data", "gz"});
  });
  return words;
}

// The first is the usual one.
Words endingsOf(Kind kind) {
  switch (kind) {
    case Kind::Idx:
      return {"ubyte"};
    case Kind::Npy:
      return {".npy"};
    case Kind::Text:
      return {".txt", ".text", ".raw", ".tokens"};
    case Kind::Tokens:
      return {".bin", ".npy"};
    case Kind::JsonLines:
      return {".jsonl", ".ndjson", ".json"};
    default:
      return {".csv", ".tsv", ".tab"};
  }
}

bool describesData(const std::string& name) {
  return name.starts_with("readme") || name.starts_with("licen") || name.starts_with("tokenizer") ||
         among(name, {"vocab.txt", "vocab.json", "merges.txt", "config.json", "configuration.json", "added_tokens.json",
                      "special_tokens_map.json"});
}

bool holdsData(const fs::path& path, Kind kind) {
  std::string name = folded(path.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const bool paired = kind == Kind::Idx || kind == Kind::Npy;
  if (is_directory(path) || describesData(name) || (paired && holdsLabels(name))) return false;
  const Words endings = endingsOf(kind);
  return std::any_of(endings.begin(), endings.end(), [&](auto& ending) { return name.ends_with(ending); }) ||
         (!paired && name.find('.') == name.npos && splitNamedBy(name));
}

Files dataIn(const fs::path& folder, Kind kind) {
  Files files;
  for (const std::string& name : namesIn(folder)) {
    if (holdsData(folder / name, kind)) files.push_back(folder / name);
  }
  return files;
}

// A key names a file or a folder, or is a pattern such as "part-*.txt".
Files namedBy(const std::string& key, std::string value, const fs::path& folder, Kind kind, std::int64_t replica) {
  constexpr std::string_view kReplica = "{replica}";
  const std::size_t at = value.find(kReplica);
  if (at != value.npos) value.replace(at, kReplica.size(), std::to_string(replica));
  const fs::path path = folder / value;
  if (exists(path) && !is_directory(path)) {
    if (at == value.npos || is_fifo(path)) return {path};
    throw std::runtime_error(key + ": has {replica}, but " + path.string() +
                             " is not a pipe; name the same files for all, since each takes its share of the whole");
  }
  const fs::path parent = exists(path) ? path : path.parent_path();
  Files files = exists(path) ? dataIn(path, kind) : Files();
  for (const std::string& name : exists(path) ? Words() : namesIn(parent)) {
    if (fnmatch(path.filename().c_str(), name.c_str(), 0) == 0) files.push_back(parent / name);
  }
  if (!files.empty()) return files;
  throw std::runtime_error(key + ": finds no data at " + path.string() + " (the folder holds " +
                           listing(namesIn(parent)) + "); name one of those");
}

[[noreturn]] void refuseSeveral(const fs::path& folder, const Files& files, Split split) {
  Words names;
  for (const fs::path& file : files) names.push_back(file.filename());
  refuse(folder, "holds several data sets (" + listing(names) + "); keep one in a folder, or set " + kKeys[split]);
}

}  // namespace

std::vector<std::string> namesIn(const fs::path& folder) {
  std::error_code error;
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.')) names.insert(std::move(name));
  }
  if (error) throw std::system_error(error, "cannot read the data folder " + folder.string());
  for (const std::string& name : Words(names.begin(), names.end())) names.erase(name + ".gz");
  return {names.begin(), names.end()};
}

std::vector<std::string> wordsOf(const std::string& name) {
  Words words;
  unsigned char before = ' ';
  for (const unsigned char character : name) {
    const bool goesOn = std::isdigit(character) ? std::isdigit(before) : std::isalpha(before);
    if (std::isalnum(character) && !goesOn) words.emplace_back();
    if (std::isalnum(character)) words.back() += static_cast<char>(std::tolower(character));
    before = character;
  }
  return words;
}

std::optional<Split> splitNamedBy(const std::string& name) {
  for (std::string word : wordsOf(name)) {
    for (const std::string_view ending : {"set", "data"}) {
      if (word.ends_with(ending)) word.resize(word.size() - ending.size());
    }
    if (among(word, {"train", "training"})) return kTrain;
    if (among(word, {"val", "valid", "validation", "dev", "eval"})) return kValidation;
    if (among(word, {"test", "testing"})) return kTest;
  }
  return name.find("t10k") == name.npos ? std::nullopt : std::optional(kTest);
}

SplitFiles findSplits(const config::Dataset& dataset, const fs::path& folder, std::int64_t replica) {
  const bool oneFile = exists(folder) && !is_directory(folder);
  const std::array values{&dataset.trainFile, &dataset.validationFile, &dataset.testFile};
  SplitFiles splits;
  std::set<fs::path> taken;
  for (const Split split : {kTrain, kValidation, kTest}) {
    if (values[split]->empty()) continue;
    splits[split] =
        namedBy(kKeys[split], *values[split], oneFile ? folder.parent_path() : folder, dataset.kind, replica);
    for (const fs::path& file : splits[split]) taken.insert(file.lexically_normal());
  }
  if (oneFile && splits[kTrain].empty()) splits[kTrain] = {folder};
  if (oneFile) return splits;

  Files unnamed;
  for (const std::string& name : namesIn(folder)) {
    const fs::path path = folder / name;
    const auto split = splitNamedBy(name);
    Files found = holdsData(path, dataset.kind) ? Files{path} : Files();
    if (split && wordsOf(name).size() == 1 && is_directory(path)) found = dataIn(path, dataset.kind);
    for (const fs::path& file : found) {
      if (taken.contains(file.lexically_normal()) || (split && !values[*split]->empty())) continue;
      (split ? splits[*split] : unnamed).push_back(file);
    }
  }
  if (splits[kTrain].empty() && dataset.kind != Kind::Idx) {
    if (unnamed.size() > 1 && dataset.kind != Kind::Text) refuseSeveral(folder, unnamed, kTrain);
    splits[kTrain] = unnamed;
  }
  for (const Split split : {kTrain, kValidation, kTest}) {
    const Files& files = splits[split];
    // Shards differ in their numbers alone, unlike train.csv and train_old.csv.
    const auto shardOf = [](const fs::path& file) {
      Words words = wordsOf(file.filename());
      std::erase_if(words, [](const std::string& word) { return std::isdigit(word[0]) || word == "gz"; });
      return words;
    };
    const auto differs = [&](const fs::path& file) {
      return file.parent_path() == (folder / "").parent_path() && shardOf(file) != shardOf(files[0]);
    };
    const bool guessed = values[split]->empty() && dataset.kind != Kind::Text;
    const bool paired = dataset.kind == Kind::Idx || dataset.kind == Kind::Npy;
    if (paired ? files.size() > 1 : guessed && std::any_of(files.begin(), files.end(), differs)) {
      refuseSeveral(folder, files, split);
    }
  }
  return splits;
}

fs::path labelsBeside(const fs::path& features) {
  const fs::path folder = features.has_parent_path() ? features.parent_path() : ".";
  const Words names = namesIn(folder);
  for (const std::string& name : names) {
    if (holdsLabels(name) && name != features.filename() && stemOf(name) == stemOf(features.filename())) {
      return folder / name;
    }
  }
  refuse(features, "has no file of labels beside it (the folder holds " + listing(names) +
                       "); add one of the same name, but with `labels` or `y` for `images`, `features` or `x`");
}

void refuseMissing(const config::Dataset& dataset, const fs::path& folder, Split split) {
  const std::string ending = endingsOf(dataset.kind)[0];
  std::string example = split == kTrain ? "train" + ending : "validation" + ending + " or test" + ending;
  if (dataset.kind == Kind::Idx) example = std::string(split == kTrain ? "train" : "t10k") + "-images-idx3-ubyte";
  refuse(folder, "has no file named like " + example + ", gzipped or not" +
                     (is_directory(folder) ? " (it holds " + listing(namesIn(folder)) + ")" : "") + "; add it, or " +
                     (split == kTrain ? "" : "remove `evaluation`, or ") + "set " + kKeys[split]);
}

}  // namespace trainyard::data
