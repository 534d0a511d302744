// A name is one person: all invites of admins and users that bear it share its jobs and files. When its last
// invite has gone, the name is free for somebody else, who must not get those.
#pragma once

#include <string>

#include "master/store/database.hpp"

namespace traygrid::store {

// Throws bad_input if an invite has another name that looks like this one.
void require_distinct_name(Database& database, const std::string& name);

struct Vacancy {
  std::optional<std::string> former_holder;  // A name such as "alex (former)".
  bool concerns_scheduler = false;           // It must read its rows anew.
};

// Moves all that the name's last holder has left to another name. Does nothing while an invite of an admin or
// a user bears the name.
Vacancy vacate_name(Database& database, const std::string& name, const std::string& actor);

// Whether the name is one that `vacate_name` gives.
bool is_set_aside(const std::string& name);

// For a database of format 8, which took names as they were typed. Names that differed still do.
void tidy_stored_names(Database& database);

}  // namespace traygrid::store
