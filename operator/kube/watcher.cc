#include "operator/kube/watcher.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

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

void pause(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

}  // namespace

Watcher::Watcher(Client& client, const Resource& resource, const std::string& labelKey, WatchSink& sink)
    : client_(client),
      name_(resource.plural),
      query_(resource.path() + (labelKey.empty() ? "?" : "?labelSelector=" + queryEscaped(labelKey) + "&")),
      sink_(sink) {}

void Watcher::run(const std::stop_token& stop) {
  int failures = 0;
  while (!stop.stop_requested()) {
    const auto began = std::chrono::steady_clock::now();
    const bool watching = !version_.empty();
    const std::string error = step(stop);
    if (stop.stop_requested()) return;
    // A watch that ends at once, even politely, must not be repeated in a tight loop.
    const bool lasted = std::chrono::steady_clock::now() - began > 5s;
    if (watching && lasted) failures = 0;
    if (error.empty() && (!watching || lasted)) continue;
    if (!error.empty())
      spdlog::log(failures == 0 && watching ? spdlog::level::debug : spdlog::level::warn, "cannot follow {}: {}", name_,
                  error);
    pause(backoff(++failures, 100ms, 3s), stop);
  }
}

std::string Watcher::step(const std::stop_token& stop) { return version_.empty() ? list() : watch(stop); }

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
    const json event = json::parse(line, nullptr, false);
    const std::string type = textAt(event, "type");
    const json& object = member(event, "object");
    const std::string version = textAt(object, "metadata", "resourceVersion");
    if (type == "ERROR") {
      error = failure(object.value("code", 0), textAt(object, "message"));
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
  return response.status == 200 ? error : failure(response.status, resultOf(response).error);
}

std::string Watcher::failure(int status, const std::string& message) {
  // "Too large" comes from a server that is behind this client, as after a restore from backup.
  if (status == kGone || message.find("Too large resource version") != std::string::npos) {
    spdlog::info("listing {} again: {}", name_, message);
    version_.clear();
    return "";
  }
  return message;
}

}  // namespace trainyard::kube
