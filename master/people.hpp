// What admins do to people, and the first visit of one who signs on. Each is one transaction over their
// tokens, their allotment, their jobs and the audit trail. Any thread may call.
#pragma once

#include "common/protocol/users.hpp"
#include "master/tokens.hpp"

namespace traygrid {

class People {
 public:
  People(Coordinator& coordinator, Tokens& tokens) : coordinator_(coordinator), tokens_(tokens) {}

  // `actor` is who asks, for the audit trail. Both throw not_found for a name that nobody has.
  UserStatus change(const std::string& name, const UserChange& change, const std::string& actor);
  Removal remove(const std::string& name, const RemovalRequest& request, const std::string& actor);

  // Returns the hash of the token that stands for whom the proxy has named. A newcomer becomes a user of that
  // name. Throws `forbidden` if they may not come in.
  std::string sign_on(const std::string& sign_on);

 private:
  Coordinator& coordinator_;
  Tokens& tokens_;
};

}  // namespace traygrid
