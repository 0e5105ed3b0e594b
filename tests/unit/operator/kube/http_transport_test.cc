#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <random>
#include <thread>

#include "common/descriptor.h"
#include "operator/kube/credentials.h"
#include "operator/kube/transport.h"

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr std::string_view kEmptyObject = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}";
constexpr std::string_view kChunkedHead = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

// The test plays the server, on loopback.
struct HttpTransport : testing::Test {
  void SetUp() override {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ASSERT_EQ(::listen(listener.get(), 64), 0);
    ASSERT_EQ(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
    transport = makeHttpTransport({.server = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/gate/",
                                   .credentials = std::make_shared<CredentialCache>([] { return Credentials{"t"}; })});
  }

  Descriptor accept() const { return Descriptor(::accept(listener.get(), nullptr, nullptr)); }

  static std::string hear(const Descriptor& connection) {
    std::array<char, 4096> request{};
    return {request.data(), static_cast<std::size_t>(std::max(::read(connection.get(), request.data(), 4096), 0L))};
  }

  static void say(const Descriptor& connection, std::string_view text) {
    EXPECT_EQ(::write(connection.get(), text.data(), text.size()), text.size());
  }

  // The server then hangs up.
  Response answerWith(std::string_view text) {
    auto answer = transport->send({"GET", "/"});
    {
      const Descriptor connection = accept();
      hear(connection);
      say(connection, text);
    }
    return answer.get();
  }

  Descriptor listener{::socket(AF_INET, SOCK_STREAM, 0)};
  std::unique_ptr<Transport> transport;
};

TEST_F(HttpTransport, RequestsAreOutTogetherAndKeepTheirConnections) {
  std::array<Descriptor, 16> connections;
  for (int round = 0; round < 3; ++round) {
    std::array<std::future<Response>, 16> answers;
    for (auto& answer : answers) answer = transport->send({"POST", "/pods", "[]"});
    for (Descriptor& connection : connections) {
      if (round == 0) connection = accept();
      EXPECT_THAT(hear(connection), testing::AllOf(testing::StartsWith("POST /gate/pods HTTP/1.1\r\n"),
                                                   HasSubstr("Bearer t\r\n"), testing::EndsWith(": 2\r\n\r\n[]")));
      say(connection, kEmptyObject);
    }
    for (auto& answer : answers) EXPECT_EQ(answer.get().body, "{}");
  }
}

TEST_F(HttpTransport, AKeptConnectionThatTheServerHasClosedIsNotUsed) {
  for (int round = 0; round < 2; ++round) EXPECT_EQ(answerWith(kEmptyObject).status, 200);
}

TEST_F(HttpTransport, AnAnswerEndsWithTheConnectionOnlyIfItGivesNoLength) {
  const Response whole = answerWith("HTTP/1.0 429 Wait\r\nretry-after: 7\r\n\r\nlater");
  EXPECT_EQ(std::tie(whole.status, whole.body, whole.retryAfter), std::tuple(429, "later", 7s));
  const Response cut = answerWith(kEmptyObject.substr(0, kEmptyObject.size() - 1));
  EXPECT_EQ(cut.status, 0);
  EXPECT_THAT(cut.body, HasSubstr("the connection was closed"));
}

TEST_F(HttpTransport, ASilentServerIsGivenUpAtTheLimit) {
  EXPECT_THAT(transport->send({.method = "GET", .path = "/", .limit = 20ms}).get().body,
              HasSubstr("no answer within 20 ms"));
}

TEST_F(HttpTransport, AStreamGivesWholeLinesHoweverItIsCutAndEndsOnAStop) {
  std::mt19937 random(1);
  std::vector<std::string> lines;
  std::string text;
  for (int line = 0; line < 200; ++line) text += lines.emplace_back(random() % 300, 'a' + line % 26) + "\n";
  std::string wire(kChunkedHead);
  for (std::size_t at = 0; at < text.size();) {
    const std::string chunk = text.substr(at, 1 + random() % 9);
    wire += std::to_string(chunk.size()) + "\r\n" + chunk + "\r\n";
    at += chunk.size();
  }
  const std::jthread server([&] {
    const Descriptor connection = accept();
    hear(connection);
    for (std::size_t at = 0; at < wire.size(); at += 97) say(connection, std::string_view(wire).substr(at, 97));
    hear(connection);
  });

  std::vector<std::string> got;
  std::stop_source stop;
  const auto onLine = [&](std::string_view line) {
    got.emplace_back(line);
    if (got.size() == lines.size()) stop.request_stop();
    return true;
  };
  EXPECT_EQ(transport->stream("/", onLine, stop.get_token()).status, 200);
  EXPECT_EQ(got, lines);
}

}  // namespace
}  // namespace trainyard::kube
