// A name is one person: all invites of admins and users that bear it share its jobs and files. When its last
// invite has gone, the name is free for somebody else, who must not get those.
#pragma once

#include <string>

#include "master/store/database.hpp"

namespace traygrid::store {

// Throws bad_input if an invite has another name that looks like this one.
void require_distinct_name(Database& database, const std::string& name);

// Whether jobs or files bear the name, although no invite of an admin or a user does.
bool has_former_holder(Database& database, const std::string& name);

// Moves those to a name such as "alex (former)", and returns that.
std::string set_former_holder_aside(Database& database, const std::string& name);

// For a database of format 8, which took names as they were typed. Names that differed still do.
void tidy_stored_names(Database& database);

}  // namespace traygrid::store
