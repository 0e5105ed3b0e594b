#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace trainyard::run {

// One kept connection to the operator. Calls block, and throw std::runtime_error with a reason fit for the log.
class HttpsConnection {
 public:
  // `channel` is the folder with the operator's address, its CA and the pod's token.
  explicit HttpsConnection(std::filesystem::path channel);
  ~HttpsConnection();

  bool isOpen() const;
  void close();

  // Connects if need be, and POSTs a report.
  void send(const std::string& body);

  // The body of the answer, which must be a 200. Any error closes the connection, so that the next may reach another
  // replica.
  std::string receive();

  // From any thread: fails the call in progress and all later ones.
  void cancel();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trainyard::run
