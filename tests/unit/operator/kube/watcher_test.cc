#include "operator/kube/watcher.h"

#include <gmock/gmock.h>

#include <deque>
#include <latch>
#include <random>

#include "common/json_fields.h"
#include "common/text.h"
#include "operator/kube/fenced_transport.h"
#include "operator/kube/informer.h"

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

// Plays back answers, and notes what was asked and what the watcher made of them.
struct Script : Transport, WatchSink {
  std::future<Response> send(const Request& request) override { return ready(next(request.path)); }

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
    if (answers.empty()) return {500};
    Response response = answers.front();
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
    Watcher watcher(client, kPods, "team", "a/b", *this);
    while (!answers.empty()) pauses.push_back(watcher.step({}));
  }

  std::vector<std::chrono::milliseconds> pauses;
  Client client{*this, [this](std::chrono::seconds pause) { pauses.emplace_back(pause); }};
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
  EXPECT_THAT(script.paths,
              ElementsAre(HasSubstr("/namespaces/team/pods?labelSelector=a%2Fb"), EndsWith("continue=x%3Dy"),
                          EndsWith("=5"), EndsWith("=9"), EndsWith("=9"), EndsWith("=9"), EndsWith("=10")));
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

TEST(Watcher, WaitsAsLongAsAThrottledListOrWatchIsTold) {
  Script script;
  script.play({{429, "", 7s},
               page("a", "5"),
               {429, "", 8s},
               {503, "", 9s},
               {200, R"({"type":"ERROR","object":{"code":429,"details":{"retryAfterSeconds":10}}})"},
               {200, R"({"type":"ERROR"})"}});
  EXPECT_THAT(script.pauses, ElementsAre(7s, 0s, 8s, 9s, 10s, 800ms));
  EXPECT_EQ(script.seen, "[a]");
}

TEST(Client, RepeatsOnlyTheThrottledRequestsAfterTheLongestPause) {
  Script script;
  script.answers = {{429, "", 2s}, {201, "{}"}, {503, "", 4s}, {503, ""}, {429, ""}, {409, ""}, {201, "{}"}};
  std::vector<int> statuses;
  for (const Result& result : script.client.createAll("/a", std::vector<json>(4))) statuses.push_back(result.status);
  EXPECT_THAT(statuses, ElementsAre(201, 201, 409, 503));
  EXPECT_THAT(script.pauses, ElementsAre(4s, 1s));
}

TEST(Client, GivesUpOnEndlessThrottlingButKeepsTheLastPause) {
  Script script;
  script.answers.assign(5, {429, R"({"message":"slow down"})", 24h});
  EXPECT_EQ(script.client.get("/a").error, "slow down");
  EXPECT_EQ(script.pauses, std::vector<std::chrono::milliseconds>(5, 5min));
}

TEST(FencedTransport, StopsEvenTheRetryOfAWriteButNoRead) {
  Script script;
  bool leading = true;
  FencedTransport fenced(script, [&] { return leading; });
  Client client(fenced, [&](std::chrono::seconds) { leading = false; });
  script.answers = {{429, ""}, {200, "{}"}};
  EXPECT_THAT(client.remove("/write").error, HasSubstr("not sent"));
  EXPECT_TRUE(client.get("/read").ok());
  EXPECT_THAT(script.paths, ElementsAre("/write", "/read"));
}

TEST(Client, TriesOnceMoreAfterA401) {
  Script script;
  Client& client = script.client;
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

TEST(Informer, AnObjectThatCannotBeParsedIsAbsentAndHidesNoOther) {
  Script script;
  script.answers = {
      page("bad", "5", "more"), page("a", "5"), {200, event("MODIFIED", "bad", "6") + event("ADDED", "b", "7")}};
  const auto parse = [](const json& object) {
    return textAt(object, "metadata", "name") == "bad" ? throw std::invalid_argument("no") : 1;
  };
  std::latch seen(1);
  const Informer<int> informer(script.client,
                               {kPods, "", parse, [&](const std::string& key) { seen.count_down(key == "/b"); }});
  seen.wait();
  EXPECT_THAT(informer.store().groupsWith([](int) { return true; }), ElementsAre("/a", "/b"));
}

TEST(Stores, OneNamespacesWatchSaysNothingOfAnothers) {
  Stores<int> stores;
  const auto one = std::make_shared<const int>(1);
  stores.add("quick").replace({{"quick/a", {8, "quick/a", one}}}, 9);
  stores.add("slow");
  stores.remember("slow/b", {5, "slow/b", one});
  stores.remember("other/c", {10, "other/c", one});
  EXPECT_THAT(stores.groupsWith([](int) { return true; }), ElementsAre("quick/a", "slow/b"));
  EXPECT_EQ(stores.find("slow/b"), one);
  EXPECT_TRUE(stores.covers("quick/z"));
  EXPECT_FALSE(stores.covers("slow/b"));
  EXPECT_FALSE(stores.covers("other/c"));
}

TEST(Store, AListAnnouncesOnlyWhatDiffers) {
  Store<int> store;
  const auto one = std::make_shared<const int>(1);
  store.replace({{"same", {1, "same", one}}, {"gone", {2, "gone", one}}, {"changed", {3, "changed", one}}}, 3);
  EXPECT_THAT(
      store.replace({{"same", {1, "same", one}}, {"new", {4, "new", one}}, {"changed", {5, "changed", one}}}, 6),
      ElementsAre("changed", "gone", "new"));
}

TEST(ParseLean, EmptiesTheMetadatasManagedFieldsAndNothingOfTheUsers) {
  const std::string note = R"("annotations":{"a":"\"managedFields\":[ \\"},)";
  const std::string spec = R"(},"spec":{"hyperparameters":{"managedFields":[1]}}})";
  const auto whole = [&](const std::string& fields) {
    return R"({"metadata":{)" + note + fields + R"("name":"a")" + spec;
  };
  EXPECT_EQ(parseLean(whole(R"("managedFields":[{"k:{\"a\":\"]\"}":[{}]}],)"), 2),
            nlohmann::json::parse(whole(R"("managedFields":[],)")));
  EXPECT_EQ(parseLean(whole(""), 2), nlohmann::json::parse(whole("")));
  EXPECT_TRUE(parseLean(R"({"metadata":{"managedFields":[{"a\)", 2).is_discarded());
}

}  // namespace
}  // namespace trainyard::kube
