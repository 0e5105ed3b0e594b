#include "operator/cli/manifests.h"

#include <re2/re2.h>

#include <set>

#include "common/files.h"
#include "common/json_fields.h"
#include "common/text.h"
#include "common/utf16.h"
#include "operator/api/names.h"
#include "operator/cli/walk.h"

namespace trainyard::cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

bool mentionsOurs(std::string text) {
  std::erase(text, '\0');  // of UTF-16
  return text.find(api::kKind) != std::string::npos || text.find("trainyard.dev/v") != std::string::npos;
}

std::set<std::string> manifestsUnder(const fs::path& folder) {
  std::set<std::string> files;
  const auto hidden = [](const fs::path& name) { return name.filename().string().starts_with('.'); };
  forEachFile(folder, hidden, [&](const fs::path& name) {
    const fs::path ending = name.extension();
    if (ending == ".yaml" || ending == ".yml" || ending == ".json") files.insert((folder / name).lexically_normal());
  });
  return files;
}

void addDocuments(const std::string& label, const std::string& text, int linesBefore, Documents& documents) {
  std::vector<YamlLines> lines;
  const std::vector<json> parsed = parseYaml(text, lines);
  for (std::size_t i = 0; i < parsed.size(); ++i) {
    const bool isList = textAt(parsed[i], "kind") == "List";
    const auto shared = std::make_shared<const YamlLines>(std::move(lines[i]));
    std::size_t index = 0;
    for (const json& item : isList ? member(parsed[i], "items") : json::array({parsed[i]})) {
      const std::string path = isList ? "items[" + std::to_string(index++) + "]." : "";
      if (api::meantKind(item).empty()) {
        documents.others.push_back(item);
      } else {
        documents.ours.push_back({label, item, shared, path, linesBefore});
      }
    }
  }
}

std::string located(const std::string& label, std::string message, int linesBefore) {
  int line = 0;
  if (RE2::FullMatch(std::string(message), R"((?s)line (\d+): (.*))", &line, &message)) {
    return printable(label + ":" + std::to_string(linesBefore + line) + ": " + message);
  }
  return printable(message.find(label) == std::string::npos ? label + ": " + message : message);
}

// So that a document with bad syntax does not hide the errors of the others. Returns whether any has it.
bool addOneByOne(const std::string& label, const std::string& text, Documents& documents, std::ostream& errors) {
  static const RE2 kSeparator(R"(---(\s.*)?)", RE2::Latin1);
  std::map<int, std::string> parts;  // by the lines before each
  int number = 0;
  for (const std::string& line : split(fromUtf16IfMarked(text), '\n')) {
    if (parts.empty() || RE2::FullMatch(line, kSeparator)) parts[number] = "";
    parts.rbegin()->second.append(line).append("\n");
    ++number;
  }
  bool broken = false;
  for (const auto& [linesBefore, part] : parts) {
    try {
      addDocuments(label, part, linesBefore, documents);
    } catch (const std::runtime_error& error) {
      errors << located(label, error.what(), linesBefore) << "\n";
      broken = true;
    }
  }
  return broken;
}

void addFile(const std::string& file, bool inFolder, Documents& documents, std::ostream& errors) {
  const std::string label = file == "-" ? "standard input" : file;
  std::string text;
  try {
    // A folder may hold data too, and files that are no YAML until Helm has filled them in.
    constexpr std::uintmax_t kLargestManifest = 8 << 20;
    if (inFolder && fs::path(file).extension() == ".json" && fs::file_size(file) > kLargestManifest) return;
    text = readFile(file == "-" ? "/dev/stdin" : file);
    if (!inFolder || mentionsOurs(text)) addDocuments(label, text, 0, documents);
  } catch (const std::runtime_error& error) {
    const bool overLimit = std::string_view(error.what()).find("aliases") != std::string_view::npos;
    if (overLimit || !addOneByOne(label, text, documents, errors)) errors << located(label, error.what(), 0) << "\n";
    documents.whole = false;
  }
}

}  // namespace

std::string Document::describe(const Problem& problem, const std::string& level) const {
  const std::string name = textAt(object, "metadata", "name");
  return printable(file + ":" + std::to_string(lineOf(problem)) + ": " + (name.empty() ? "" : name + ": ") + level +
                   problem.text());
}

Documents readDocuments(const std::vector<std::string>& files, std::ostream& errors) {
  Documents documents;
  for (const std::string& file : files) {
    const std::size_t before = documents.ours.size();
    const bool wholeBefore = std::exchange(documents.whole, true);
    std::error_code ignored;
    const bool isFolder = file != "-" && fs::is_directory(file, ignored);
    for (const std::string& each : isFolder ? manifestsUnder(file) : std::set{file})
      addFile(each, isFolder, documents, errors);
    if (documents.whole && documents.ours.size() == before) {
      errors << (file == "-" ? "standard input" : file)
             << ": no job here, and no package or endpoint; one has apiVersion: " << api::kApiVersion
             << " and kind: " << api::kKind << ", " << api::kPackageKind << " or " << api::kEndpointKind << "\n";
      documents.whole = false;
    }
    documents.whole = documents.whole && wholeBefore;
  }
  return documents;
}

}  // namespace trainyard::cli
