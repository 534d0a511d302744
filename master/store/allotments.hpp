// The users' groups, weights and caps. Only those that differ from the default are stored.
#pragma once

#include <map>

#include "common/protocol/users.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// By user.
std::map<std::string, Allotment> load_allotments(Database& database);

// What the user would have after the change. Throws bad_input for a value that cannot be.
Allotment changed_allotment(Database& database, const std::string& name, const UserChange& change);

void save_allotment(Database& database, const std::string& name, const Allotment& allotment);

// False if the user had the default already.
bool drop_allotment(Database& database, const std::string& name);

}  // namespace traygrid::store
