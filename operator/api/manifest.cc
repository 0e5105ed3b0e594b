#include "operator/api/manifest.h"

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/api/names.h"
#include "operator/api/schema.h"
#include "operator/api/validate.h"

namespace trainyard::api {

using nlohmann::json;

namespace {

// Leaves the document as the API server would store it.
Problems admit(json& document, const std::string& kind) {
  document.erase("status");
  Problems problems = validateMetadata(member(document, "metadata"));
  std::ranges::copy(applySchema(document, kind), std::back_inserter(problems));
  for (const auto& [field, expected] : {std::pair{"apiVersion", kApiVersion}, {"kind", kind.c_str()}}) {
    if (const std::string found = textAt(document, field); found != expected) {
      problems.push_back({field, "found \"" + found + "\", but it must be " + expected});
    }
  }
  std::string name = textAt(document, "metadata", "name");
  if (const std::string prefix = textAt(document, "metadata", "generateName"); name.empty() && !prefix.empty()) {
    name = prefix + "xxxxx";
  }
  if (name.empty()) problems.push_back({"metadata.name", "is required, as text"});
  document["metadata"] = {{"name", name},
                          {"labels", member(document, "metadata", "labels")},
                          {"namespace", textAt(document, "metadata", "namespace")},
                          {"uid", textAt(document, "metadata", "uid")}};
  return problems;
}

// The later checks saw the document without what the schema refused, or what is misspelt.
bool mayFollowFrom(const Problems& refused, const Problem& later) {
  const auto within = [](const std::string& inner, const std::string& outer) {
    return inner == outer || inner.starts_with(outer + ".") || inner.starts_with(outer + "[");
  };
  return std::ranges::any_of(refused, [&](const Problem& first) {
    const bool meant = first.message.ends_with("\"" + later.field.substr(later.field.rfind('.') + 1) + "\"?");
    return meant || within(first.field, later.field) || within(later.field, first.field);
  });
}

template <typename Resource>
Problems check(Resource resource, std::optional<Resource>& valid) {
  Problems problems = checkRules(resource);
  std::ranges::copy(validate(resource), std::back_inserter(problems));
  if (problems.empty()) valid = std::move(resource);
  return problems;
}

}  // namespace

std::string meantKind(const json& document) {
  const std::vector<std::string> kinds{kKind, kPackageKind, kEndpointKind};
  const std::string kind = textAt(document, "kind");
  const bool ours = textAt(document, "apiVersion").starts_with("trainyard");
  if (!ours) return kind == kKind ? kind : "";  // SageMaker's own operator has a ModelPackage too
  return kind.starts_with("Model") ? nearest(kind, kinds, 1).front() : kKind;
}

Manifest readManifest(json document) {
  if (!document.is_object()) return {.problems = {{"kind", "is required, but the document has no fields"}}};
  std::string kind = meantKind(document);
  if (kind.empty()) kind = kKind;
  Problems refused = admit(document, kind);
  Manifest manifest;
  if (!member(document, "spec").is_object()) return {.problems = refused};
  if (kind == kKind) manifest.problems = check(parseJob(document), manifest.job);
  if (kind == kPackageKind) manifest.problems = check(parsePackage(document), manifest.package);
  if (kind == kEndpointKind) manifest.problems = check(parseEndpoint(document), manifest.endpoint);
  if (refused.empty()) return manifest;
  std::erase_if(manifest.problems, [&](const Problem& later) { return mayFollowFrom(refused, later); });
  std::ranges::move(manifest.problems, std::back_inserter(refused));
  return {.problems = refused};
}

}  // namespace trainyard::api
