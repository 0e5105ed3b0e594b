#include "operator/kube/client.h"

#include <numeric>
#include <utility>

#include "common/json_fields.h"
#include "common/text.h"

namespace trainyard::kube {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr int kRounds = 5;

std::string Resource::path(const std::string& namespaceName, const std::string& name) const {
  return root + (namespaceName.empty() ? "" : "/namespaces/" + namespaceName) + "/" + plural +
         (name.empty() ? "" : "/" + name);
}

const json& Result::expect(const std::string& doing) const {
  if (!ok()) throw std::runtime_error("cannot " + doing + ": " + error);
  return object;
}

json parseLean(std::string_view text, int depth) {
  constexpr std::string_view kKey = R"("managedFields":[)";
  std::size_t start = 0;
  for (std::size_t at = 0, level = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      if (start == 0 && std::cmp_equal(level, depth) && text.substr(at).starts_with(kKey)) start = at + kKey.size();
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (letter == '{' || letter == '[') {
      ++level;
    } else if ((letter == '}' || letter == ']') && std::cmp_equal(--level, depth) && start != 0) {
      return json::parse(std::string(text.substr(0, start)).append(text.substr(at)), nullptr, false);
    }
  }
  return json::parse(text, nullptr, false);
}

Result resultOf(const Response& response) {
  if (response.status == 0) return {.error = response.body};
  Result result{.status = response.status, .object = parseLean(response.body, 2)};
  if (result.ok() && !result.object.is_object()) return {.error = "the answer is not a JSON object"};
  if (!result.ok()) {
    result.error = textAt(result.object, "message");
    if (result.error.empty())
      result.error = "HTTP " + std::to_string(response.status) + " " + printable(shorten(response.body, 200));
  }
  return result;
}

std::optional<std::chrono::seconds> pauseAskedBy(const Response& response) {
  if (response.status != 429 && !(response.status == 503 && response.retryAfter)) return std::nullopt;
  return std::clamp<std::chrono::seconds>(response.retryAfter.value_or(0s), 1s, 5min);
}

Result Client::get(const std::string& path) { return call({"GET", path}); }

Result Client::create(const std::string& collection, const json& object) {
  return createAll(collection, std::vector<json>(1, object))[0];
}

Result Client::update(const std::string& path, const json& object) { return call({"PUT", path, dumpLossy(object)}); }

Result Client::mergePatch(const std::string& path, const json& patch) {
  return call({"PATCH", path, dumpLossy(patch), "application/merge-patch+json"});
}

Result Client::strategicPatch(const std::string& path, const json& patch) {
  return call({"PATCH", path, dumpLossy(patch), "application/strategic-merge-patch+json"});
}

Result Client::remove(const std::string& path, const json& deleteOptions) {
  return call({"DELETE", path, deleteOptions.is_null() ? "" : dumpLossy(deleteOptions)});
}

std::vector<Result> Client::createAll(const std::string& collection, const std::vector<json>& objects) {
  std::vector<Request> requests;
  requests.reserve(objects.size());
  for (const json& object : objects)
    requests.push_back({"POST", collection + "?fieldValidation=Strict", dumpLossy(object)});
  return callAll(requests);
}

Result Client::call(const Request& request) { return callAll({request})[0]; }

// In rounds, so that requests that are throttled together wait together.
std::vector<Result> Client::callAll(const std::vector<Request>& requests) {
  std::vector<Result> results(requests.size());
  std::vector<std::size_t> open(requests.size());
  std::iota(open.begin(), open.end(), 0);
  for (int round = 0; round < kRounds && !open.empty(); ++round) {
    std::map<std::size_t, std::future<Response>> answers;
    for (const std::size_t index : std::exchange(open, {})) answers[index] = transport_.send(requests[index]);
    std::chrono::seconds pause = 0s;
    for (auto& [index, answer] : answers) {
      const Response response = answer.get();
      const auto asked = pauseAskedBy(response);
      if (asked || (response.status == 401 && results[index].status != 401)) open.push_back(index);
      pause = std::max(pause, asked.value_or(0s));
      results[index] = resultOf(response);
    }
    if (pause > 0s) sleep_(pause);
  }
  return results;
}

}  // namespace trainyard::kube
