#include "common/http/connection.h"

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <charconv>

namespace trainyard::http {

namespace beast = boost::beast::http;

// Each warning of an admission webhook is a header.
constexpr std::uint32_t kMaxHeadBytes = 1 << 20;

struct Connection::Parser : beast::response_parser<beast::string_body> {};

Connection::Connection(Socket socket, std::uint64_t maxBodyBytes)
    : socket_(std::move(socket)), maxBodyBytes_(maxBodyBytes) {}

Connection::~Connection() = default;

// One write, so that a small request is one TLS record and one packet.
void Connection::send(const Request& request, const Patience& patience) {
  if (request.path.find_first_of(" \r\n") != std::string::npos) throw std::runtime_error("the path holds white space");
  std::string text = std::string(request.method) + " " + request.path + " HTTP/1.1\r\n";
  for (const auto& [name, value] : request.headers) {
    if (value.find_first_of("\r\n") != std::string::npos)
      throw std::runtime_error(std::string("the header ") + name + " holds a line break");
    if (!value.empty()) text.append(name).append(": ").append(value).append("\r\n");
  }
  if (request.method != "GET") text += "Content-Length: " + std::to_string(request.body.size()) + "\r\n";
  socket_.write(text.append("\r\n").append(request.body), patience);
}

// Whether it has got any further.
bool Connection::parse() {
  boost::system::error_code error;
  std::size_t used = 0;
  while (!error && used < received_.size() && !parser_->is_done())
    used += parser_->put(boost::asio::buffer(received_) + used, error);
  if (error && error != beast::error::need_more) throw std::runtime_error(error.message());
  received_.erase(0, used);
  return used > 0;
}

bool Connection::receiveSome(Answer& answer, const Patience& patience) {
  if (!parser_) {
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(kMaxHeadBytes);
    parser_->body_limit(maxBodyBytes_);
  }
  while (!parse() && !parser_->is_done()) {
    std::array<char, 16384> record;
    const auto count = socket_.read(record, patience);
    if (!count) return false;
    received_.append(record.data(), *count);
    if (*count > 0) continue;
    if (!parser_->is_header_done() || !parser_->need_eof()) throw std::runtime_error("the connection was closed");
    boost::system::error_code never;
    parser_->put_eof(never);
  }
  if (!parser_->is_header_done()) return true;
  auto& message = parser_->get();
  answer.status = static_cast<int>(message.result_int());
  if (const auto header = message.find(beast::field::retry_after); header != message.end()) {
    int seconds = 0;
    std::from_chars(header->value().begin(), header->value().end(), seconds);
    answer.retryAfter = std::chrono::seconds(seconds);
  }
  answer.body += message.body();
  message.body().clear();
  answer.complete = parser_->is_done();
  answer.keepAlive = answer.complete && parser_->keep_alive();
  if (answer.complete) parser_.reset();
  return true;
}

bool Connection::receive(Answer& answer, const Patience& patience) {
  while (!answer.complete && receiveSome(answer, patience)) continue;
  return answer.complete;
}

}  // namespace trainyard::http
