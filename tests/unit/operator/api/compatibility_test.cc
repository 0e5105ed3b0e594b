#include <gmock/gmock.h>

#include <filesystem>

#include "common/files.h"
#include "operator/api/endpoint.h"
#include "operator/api/job.h"
#include "operator/api/package.h"
#include "worker/protocol/messages.h"
#include "worker/protocol/setup.h"

namespace trainyard::api {
namespace {

using nlohmann::json;

// That file of each release.
std::vector<json> released(const char* name) {
  std::vector<json> files;
  for (const auto& folder : std::filesystem::directory_iterator(TRAINYARD_RELEASES)) {
    if (folder.is_directory()) files.push_back(json::parse(readFile(folder.path() / name)));
  }
  EXPECT_THAT(files, testing::Not(testing::IsEmpty()));
  return files;
}

// A later version may add fields.
void expectNothingLost(const json& before, const json& after) {
  for (const json& change : json::diff(before, after)) EXPECT_EQ(change["op"], "add") << change << " in " << before;
}

TEST(Compatibility, StoredObjectsLoseNothingOfTheirStatus) {
  for (const json& objects : released("stored.json")) {
    for (const json& object : objects) {
      expectNothingLost(object["status"], object["kind"] == "TrainingJob"    ? toJson(parseJob(object).status)
                                          : object["kind"] == "ModelPackage" ? toJson(parsePackage(object).status)
                                                                             : toJson(parseEndpoint(object).status));
    }
  }
}

TEST(Compatibility, MessagesLoseNothing) {
  const auto check = [](const json& messages, auto decode) {
    for (const json& one : messages) expectNothingLost(one, json::parse(protocol::encode(decode(one.dump()))));
  };
  for (const json& messages : released("messages.json")) {
    check(messages.at("reports"), protocol::decodeReport);
    check(messages.at("orders"), protocol::decodeOrder);
    check(messages.at("setups"), protocol::decodeSetup);
  }
}

}  // namespace
}  // namespace trainyard::api
