// Tokens, workers and the apps that the grid knows.
#pragma once

#include "common/protocol/admin.hpp"
#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The time so far from now, in seconds since 1970 and rounded up.
std::int64_t seconds_after(std::chrono::milliseconds time);

// Who a token stands for. Tokens with one name are one user.
struct Caller {
  Role role = Role::user;
  std::string name;
  // Set for a worker's own credential, but not for the invite that workers share.
  std::optional<WorkerId> worker;
  std::optional<std::int64_t> expires_at;  // As `seconds_after` gives it.
  std::optional<int> uses_left;            // How many more tokens it can be traded for, if that is counted.
  std::optional<std::string> sign_on;      // See sign_ons.hpp.

  bool has_expired() const { return expires_at && *expires_at < seconds_after({}); }
};

// By the SHA-256 of the token.
std::map<std::string, Caller> load_tokens(Database& database);
std::optional<Caller> find_token(Database& database, const std::string& token_hash);
TokenId add_token(Database& database, const std::string& token_hash, const Caller& caller);
// Takes one of its uses, if they are counted, and returns what it then is. Throws `unauthenticated`.
Caller use_token(Database& database, const std::string& token_hash);
Error used_up();
// Takes the time in seconds since 1970.
void save_last_use(Database& database, const std::string& token_hash, std::int64_t time);

// Those of invites that work, without the workers' own credentials.
Page<TokenStatus> list_tokens(Database& database, TokenId after, std::size_t limit);
// Returns its hash. Throws `conflict` for the last admin's token.
std::string remove_token(Database& database, TokenId id);
// Returns their hashes.
std::vector<std::string> remove_expired_tokens(Database& database);

WorkerId add_worker(Database& database, std::optional<WorkerId> original = {});
// The worker's clones and theirs, as far as they are not revoked, each before its own original.
std::vector<WorkerId> clones_of(Database& database, WorkerId worker);
// Returns their hashes.
std::vector<std::string> remove_credentials(Database& database, WorkerId worker);
// The master's own worker, with all its old credentials revoked.
WorkerId reset_planner(Database& database);
bool is_planner(Database& database, WorkerId worker);
// Empty before its first hello.
std::string name_of_worker(Database& database, WorkerId worker);
void save_hello(Database& database, WorkerId worker, const Hello& hello);
std::optional<std::string> session_of(Database& database, WorkerId worker);

void save_apps(Database& database, const std::vector<AppDescription>& apps);
// The command app first.
std::vector<AppDescription> load_apps(Database& database);

}  // namespace traygrid::store
