#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace trainyard::controller {

// Says which connection must go so that nobody holds too many. It is always the oldest of whoever has too many, so a
// newcomer is never turned away because of what others hold.
class ConnectionLimits {
 public:
  using Id = std::uint64_t;  // grows with each connection

  static constexpr std::size_t kPerAddress = 32;  // of those whose caller is not known yet
  static constexpr std::size_t kStrangers = 512;  // the same, from all addresses
  static constexpr std::size_t kPerCaller = 8;    // a supervisor uses one, and may leave dead ones behind

  // Both return a connection that the server must close, and call closed() for.
  std::optional<Id> opened(Id id, const std::string& address);
  std::optional<Id> identified(Id id, const std::string& caller);

  void closed(Id id);

 private:
  struct Group {
    std::map<Id, std::string> owners;
    std::map<std::string, std::set<Id>> byOwner;

    const std::set<Id>& add(Id id, const std::string& owner);
    void remove(Id id);
  };

  Group strangers_;
  Group callers_;
};

}  // namespace trainyard::controller
