#include "common/json_fields.h"
#include "common/yaml.h"
#include "operator/api/manifest.h"
#include "operator/catalog/known_image.h"
#include "operator/convert/documents.h"
#include "operator/convert/import.h"
#include "operator/kube/client.h"
#include "operator/plan/plan.h"
#include "tests/fuzz/targets.h"
#include "worker/config/config.h"
#include "worker/protocol/messages.h"
#include "worker/protocol/setup.h"

namespace trainyard::fuzz {
namespace {

using nlohmann::json;

// What passes validation must also become a pod.
void manifest(const std::string& input) {
  const plan::Settings settings;
  for (const json& document : parseYaml(input)) {
    const auto read = api::readManifest(document);
    if (!read.job || !read.problems.empty()) continue;
    const plan::Review review = plan::review(*read.job, settings);
    if (review.problems.empty()) plan::pod(*read.job, settings, review.resolved, {.name = "pod"});
  }
}

void import(const std::string& input) {
  for (const json& document : convert::readDocuments(input)) {
    if (!convert::importable(document)) continue;
    const auto imported = convert::importJob(document, {});
    if (!imported.errors.empty()) continue;
    require(parseYaml(convert::manifestText(imported.job)).at(0) == imported.job, "a printed job reads back the same");
  }
}

void imageTag(const std::string& input) {
  catalog::guessImageTag(input);
  if (const auto image = catalog::identify(*catalog::builtInImages(), input)) catalog::libraryAndVersion(*image);
}

void configuration(const std::string& input) {
  const json document = json::parse(input, nullptr, false);
  if (document.is_discarded() || !config::validate(document).empty()) return;
  config::validate(document, {2, 2}, 4);
}

template <auto kDecode>
void message(const std::string& input) {
  const auto decoded = kDecode(input);
  require(kDecode(protocol::encode(decoded)) == decoded, "a message reads back the same");
}

void apiAnswer(const std::string& input) {
  const json lean = kube::parseLean(input, 2);
  const json whole = json::parse(input, nullptr, false);
  require(whole.is_discarded() || !lean.is_discarded(), "JSON stays JSON");
  require(input.find("managedFields") != std::string::npos || whole.is_discarded() || lean == whole,
          "nothing else is left out");
}

}  // namespace

Targets operatorTargets() {
  return {{"manifest", manifest},
          {"import", import},
          {"image-tag", imageTag},
          {"configuration", configuration},
          {"report", message<protocol::decodeReport>},
          {"order", message<protocol::decodeOrder>},
          {"setup", message<protocol::decodeSetup>},
          {"api-answer", apiAnswer}};
}

}  // namespace trainyard::fuzz
