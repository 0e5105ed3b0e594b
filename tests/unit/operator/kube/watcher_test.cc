#include "operator/kube/watcher.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/kube/store.h"

namespace trainyard::kube {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

// Plays back answers, and notes what was asked and what the watcher made of them.
struct Script : Transport, WatchSink {
  std::future<Response> send(const Request& request) override {
    std::promise<Response> promise;
    promise.set_value(next(request.path));
    return promise.get_future();
  }

  Response stream(const std::string& path, const std::function<bool(std::string_view)>& onLine,
                  const std::stop_token&) override {
    Response response = next(path);
    for (const auto& line : split(response.body, '\n')) {
      if (response.status != 200 || line.empty() || !onLine(line)) break;
    }
    return response;
  }

  Response next(const std::string& path) {
    paths.push_back(path);
    Response response = answers.at(0);
    answers.pop_front();
    return response;
  }

  void beginList() override { seen += "["; }
  void listed(const json& object) override { seen += textAt(object, "metadata", "name"); }
  void endList(const std::string&) override { seen += "]"; }
  void changed(const json& object, bool deleted) override {
    seen += (deleted ? "-" : "+") + textAt(object, "metadata", "name");
  }

  void play(std::deque<Response> responses) {
    answers = std::move(responses);
    Client client(*this);
    Watcher watcher(client, kPods, "a/b", *this);
    while (!answers.empty()) watcher.step({});
  }

  std::deque<Response> answers;
  std::vector<std::string> paths;
  std::string seen;
};

Response page(const std::string& name, const std::string& version, const std::string& more = "") {
  json list{{"metadata", {{"resourceVersion", version}, {"continue", more}}}};
  list["items"][0]["metadata"]["name"] = name;
  return {200, list.dump()};
}

std::string event(const std::string& type, const std::string& name, const std::string& version) {
  return json{{"type", type}, {"object", {{"metadata", {{"name", name}, {"resourceVersion", version}}}}}}.dump() + "\n";
}

TEST(Watcher, ResumesADroppedWatchFromTheLastVersionWithoutListing) {
  Script script;
  script.play({page("a", "5", "x=y"),
               page("b", "5"),
               {200, event("ADDED", "c", "6") + event("BOOKMARK", "", "9")},
               {0, "connection reset"},
               {500, ""},
               {200, event("DELETED", "a", "10") + "{\"ty\n"},
               {200, ""}});
  EXPECT_EQ(script.seen, "[ab]+c-a");
  EXPECT_THAT(script.paths, ElementsAre(HasSubstr("labelSelector=a%2Fb"), EndsWith("continue=x%3Dy"), EndsWith("=5"),
                                        EndsWith("=9"), EndsWith("=9"), EndsWith("=9"), EndsWith("=10")));
}

TEST(Watcher, ListsAgainAfterA410InEitherForm) {
  Script script;
  script.play({page("a", "5"),
               {200, R"({"type":"ERROR","object":{"code":410}})"},
               page("b", "7"),
               {410, "{}"},
               page("c", "8", "more"),
               {410, "{}"},
               page("d", "9")});
  EXPECT_EQ(script.seen, "[a][b][c[d]");
}

TEST(Client, TriesOnceMoreAfterA401) {
  Script script;
  Client client(script);
  script.answers = {{401, ""}, {200, "{}"}, {401, ""}, {401, R"({"message":"Unauthorized"})"}};
  EXPECT_TRUE(client.get("/a").ok());
  EXPECT_EQ(client.get("/a").error, "Unauthorized");
}

// A server's history reaches the store late, through a watch or a list, while its own writes reach it at any time.
TEST(Store, NeverGoesBackAndEndsLikeTheServer) {
  using Numbers = Store<std::uint64_t>;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::pair<std::string, Numbers::Entry>> history;
    for (std::uint64_t version = 1; version <= 30; ++version) {
      const auto value = random() % 4 == 0 ? nullptr : std::make_shared<const std::uint64_t>(version);
      history.push_back({std::string(1, static_cast<char>('a' + random() % 3)), {version, "group", value}});
    }
    Numbers store;
    Numbers::Entries server;
    std::map<std::string, std::uint64_t> newest;
    for (const auto& [key, entry] : history) {
      if (const auto& write = history[random() % history.size()]; write.second.value)
        store.remember(write.first, write.second);
      server[key] = entry;
      if (!entry.value) server.erase(key);
      const auto roll = random() % 8;
      EXPECT_LE((roll == 0 ? store.replace(server, entry.version) : store.observe(key, entry)).size(), 1U);
      if (const auto value = store.find(key)) {
        ASSERT_GE(*value, std::exchange(newest[key], *value)) << seed;
      }
    }
    ASSERT_EQ(store.inGroup("group").size(), server.size()) << seed;
    for (const auto& [key, entry] : server) ASSERT_EQ(store.find(key), entry.value) << seed;
  }
}

TEST(Store, AListAnnouncesOnlyWhatDiffers) {
  Store<int> store;
  const auto one = std::make_shared<const int>(1);
  store.replace({{"same", {1, "same", one}}, {"gone", {2, "gone", one}}, {"changed", {3, "changed", one}}}, 3);
  EXPECT_THAT(
      store.replace({{"same", {1, "same", one}}, {"new", {4, "new", one}}, {"changed", {5, "changed", one}}}, 6),
      ElementsAre("changed", "gone", "new"));
}

}  // namespace
}  // namespace trainyard::kube
