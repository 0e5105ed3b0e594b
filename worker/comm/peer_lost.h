#pragma once

#include <stdexcept>
#include <string>

namespace trainyard::comm {

// Another rank died, froze or never came. The operator knows the message by its start, and ranks it below the error of
// the rank that caused it.
class PeerLost : public std::runtime_error {
 public:
  explicit PeerLost(const std::string& detail) : std::runtime_error("connection to a peer lost: " + detail) {}
};

}  // namespace trainyard::comm
