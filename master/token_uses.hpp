// When each invite was last used, to the minute. Uses are gathered in memory, so that no request waits for
// the disk on their account. Any thread may call.
#pragma once

#include <map>
#include <mutex>

#include "master/coordinator.hpp"

namespace traygrid {

class TokenUses {
 public:
  explicit TokenUses(Coordinator& coordinator) : coordinator_(coordinator) {}

  void note(const std::string& token_hash);
  // Stores the uses that are new. If the database takes none now, they wait for the next call.
  void save();

 private:
  using Times = std::map<std::string, std::int64_t>;  // In seconds since 1970, by the token's hash.

  Coordinator& coordinator_;
  std::mutex saving_;  // So that whoever has called `save` then finds all earlier uses in the database.
  std::mutex mutex_;
  Times noted_;
  Times unsaved_;
};

}  // namespace traygrid
