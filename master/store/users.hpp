// The people of the grid as an admin sees, changes and removes them. A user is a name that has a person's
// invite, a sign-on or jobs.
#pragma once

#include "common/protocol/users.hpp"
#include "master/store/accounts.hpp"

namespace traygrid::store {

// All of them, or the one of this name, in the order of their names. What they hold now is left out.
std::vector<UserStatus> list_users(Database& database, const std::optional<std::string>& name);

// Throws not_found, with a hint.
UserStatus require_user(Database& database, const std::string& typed_name);

// Throws `conflict` if the grid would have no admin's invite that lasts without this user.
void require_other_admin(Database& database, const std::string& name);

// All of the person's invites and logins, and their sign-on, get the role.
void set_role(Database& database, const std::string& name, Role role);

// The person's invites, logins and sign-on, by their hashes.
std::map<std::string, Caller> tokens_of(Database& database, const std::string& name);

// Removes every invite of that name, and bars its sign-on. Workers that have joined stay. Returns the hashes.
std::vector<std::string> remove_tokens_of(Database& database, const std::string& name);

// Both list the newest first, and neither lists those that are being deleted.
std::vector<JobId> jobs_of(Database& database, const std::string& owner);
std::vector<JobId> unfinished_jobs_of(Database& database, const std::string& owner);

// Nobody is told any more when these jobs end, for the addresses were the owner's.
void drop_notices_of(Database& database, const std::string& owner);

// The heir gets the jobs, their files, and the room that they take. The scheduler must read its rows anew.
void hand_over_jobs(Database& database, const std::string& owner, const std::string& heir);

}  // namespace traygrid::store
