#include "operator/kube/watcher.h"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <utility>

#include "common/json_fields.h"
#include "operator/kube/backoff.h"

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

std::string queryEscaped(const std::string& text) {
  std::string escaped;
  for (const unsigned char byte : text) {
    escaped += std::isalnum(byte) != 0 ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

// The object of an ERROR event says what a response's status and header would have.
Response responseOf(const json& status) {
  const json& code = member(status, "code");
  const json& seconds = member(status, "details", "retryAfterSeconds");
  Response response{.status = code.is_number() ? code.get<int>() : 500, .body = status.dump()};
  if (seconds.is_number()) response.retryAfter = std::chrono::seconds(seconds.get<int>());
  return response;
}

void pause(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

}  // namespace

Watcher::Watcher(Client& client, const Resource& resource, const std::string& namespaceName,
                 const std::string& labelKey, WatchSink& sink)
    : client_(client),
      name_(resource.plural + (namespaceName.empty() ? "" : " in " + namespaceName)),
      query_(resource.path(namespaceName) +
             (labelKey.empty() ? "?" : "?labelSelector=" + queryEscaped(labelKey) + "&")),
      sink_(sink) {}

void Watcher::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) pause(step(stop), stop);
}

std::chrono::milliseconds Watcher::step(const std::stop_token& stop) {
  const auto began = std::chrono::steady_clock::now();
  const bool watching = !version_.empty();
  const std::string error = watching ? watch(stop) : list();
  // A watch that ends at once, even politely, must not be repeated in a tight loop.
  const bool lasted = std::chrono::steady_clock::now() - began > 5s;
  if (watching && lasted) failures_ = 0;
  if (stop.stop_requested() || (error.empty() && (!watching || lasted))) return 0ms;
  const auto level = failures_ == 0 && watching ? spdlog::level::debug : spdlog::level::warn;
  if (!error.empty()) spdlog::log(level, "cannot follow {}: {}", name_, error);
  return std::max<std::chrono::milliseconds>(backoff(++failures_, 100ms, 3s), std::exchange(askedToWait_, 0s));
}

// It names no resourceVersion, so it holds every write that was answered before it, whichever API server serves it.
std::string Watcher::list() {
  sink_.beginList();
  for (std::string page;;) {
    const Result result = client_.get(query_ + "limit=250" + (page.empty() ? "" : "&continue=" + queryEscaped(page)));
    if (!result.ok()) return result.status == kNotFound ? result.error + "; is the CRD installed?" : result.error;
    for (const json& object : member(result.object, "items")) sink_.listed(object);
    page = textAt(result.object, "metadata", "continue");
    if (!page.empty()) continue;
    version_ = textAt(result.object, "metadata", "resourceVersion");
    if (version_.empty()) return "the list has no resourceVersion";
    sink_.endList(version_);
    return "";
  }
}

std::string Watcher::watch(const std::stop_token& stop) {
  std::string error;
  const auto onLine = [&](std::string_view line) {
    const json event = parseLean(line, 3);
    const std::string type = textAt(event, "type");
    const json& object = member(event, "object");
    const std::string version = textAt(object, "metadata", "resourceVersion");
    if (type == "ERROR") {
      error = failure(responseOf(object));
      return false;
    }
    if (version.empty()) {
      error = "a malformed event";
      return false;
    }
    if (type != "BOOKMARK") sink_.changed(object, type == "DELETED");
    version_ = version;
    return true;
  };
  const std::string path =
      query_ + "watch=true&allowWatchBookmarks=true&timeoutSeconds=600&resourceVersion=" + queryEscaped(version_);
  const Response response = client_.transport().stream(path, onLine, stop);
  return response.status == 200 ? error : failure(response);
}

std::string Watcher::failure(const Response& response) {
  std::string message = resultOf(response).error;
  askedToWait_ = pauseAskedBy(response).value_or(0s);
  // "Too large" comes from a server that is behind this client, as after a restore from backup.
  if (response.status == kGone || message.find("Too large resource version") != std::string::npos) {
    spdlog::info("listing {} again: {}", name_, message);
    version_.clear();
    return "";
  }
  return message;
}

}  // namespace trainyard::kube
