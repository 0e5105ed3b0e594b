// Manifests in users' files.
#pragma once

#include <ostream>

#include "common/yaml.h"
#include "operator/api/manifest.h"

namespace trainyard::cli {

struct Document {
  std::string file;  // as messages name it
  nlohmann::json object;
  std::shared_ptr<const YamlLines> lines;
  std::string path;     // "items[2]." for an item of a List
  int linesBefore = 0;  // those of the file that `lines` does not count

  int lineOf(const Problem& problem) const { return linesBefore + lines->of(path + problem.field); }

  // "job.yaml:12: bert: spec.nodes: ..."
  std::string describe(const Problem& problem, const std::string& level = "") const;
};

struct Documents {
  std::vector<Document> ours;
  std::vector<nlohmann::json> others;
  bool whole = true;  // no file was unreadable, or lacked one of ours
};

// "-" is standard input. A folder stands for the YAML and JSON files under it that are not hidden and mention one of
// our kinds.
Documents readDocuments(const std::vector<std::string>& files, std::ostream& errors);

}  // namespace trainyard::cli
