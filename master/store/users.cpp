#include "master/store/users.hpp"

#include "common/base/text.hpp"
#include "master/store/allotments.hpp"
#include "master/store/names.hpp"
#include "master/store/sign_ons.hpp"
#include "master/store/watches.hpp"

namespace traygrid::store {
namespace {

using Users = std::map<std::string, UserStatus>;

void add_token_holders(Database& database, const std::optional<std::string>& name, Users& users) {
  Rows rows = database.query(
      "SELECT name, role, sign_on, last_used_at FROM tokens WHERE role IN ('admin', 'user')"
      "  AND (?1 IS NULL OR name = ?1) AND (expires_at IS NULL OR expires_at >= ?2)"
      "  AND uses_left IS DISTINCT FROM 0 ORDER BY coalesce(last_used_at, 0)",
      name, seconds_after({}));
  while (rows.next()) {
    UserStatus& user = users[rows.take<std::string>()];
    if (const auto role = rows.take<Role>(); user.role != Role::admin) user.role = role;
    if (auto sign_on = rows.take<std::optional<std::string>>()) user.sign_on = std::move(sign_on);
    rows.into(Timestamp<std::optional<std::string>>{user.last_used_at});
  }
}

void add_job_owners(Database& database, const std::optional<std::string>& name, Users& users) {
  Rows rows = database.query(
      "SELECT owner, state, jobs FROM job_tallies WHERE jobs > 0 AND (?1 IS NULL OR owner = ?1)", name);
  while (rows.next()) {
    UserStatus& user = users[rows.take<std::string>()];
    const auto state = rows.take<JobState>();
    const auto jobs = rows.take<std::int64_t>();
    user.jobs += jobs;
    if (!has_ended(state)) user.unfinished_jobs += jobs;
  }
}

std::string hint_for(Database& database, const std::string& name) {
  for (const UserStatus& user : list_users(database, std::nullopt)) {
    if (look_alike(user.name, name) || user.sign_on == name)
      return fmt::format("do you mean '{}'?", user.name);
  }
  return "'traygrid users' lists them. A person is there once they are invited, or have signed on";
}

}  // namespace

std::vector<UserStatus> list_users(Database& database, const std::optional<std::string>& name) {
  Users by_name;
  add_token_holders(database, name, by_name);
  add_job_owners(database, name, by_name);
  auto allotments = load_allotments(database);
  std::vector<UserStatus> users;
  for (auto& [each, user] : by_name) {
    user.name = each;
    static_cast<Allotment&>(user) = allotments[each];
    users.push_back(std::move(user));
  }
  return users;
}

UserStatus require_user(Database& database, const std::string& typed_name) {
  const std::string name = tidy_name(typed_name);
  const auto users = list_users(database, name);
  if (users.empty()) throw not_found("there is no user '{}'; {}", excerpt(name), hint_for(database, name));
  return users.front();
}

// A sign-on does not count, for it is of no use while the proxy is down.
void require_other_admin(Database& database, const std::string& name) {
  if (database.has_rows(
          "SELECT 1 FROM tokens WHERE role = 'admin' AND expires_at IS NULL AND uses_left IS NULL"
          "  AND sign_on IS NULL AND name != ? LIMIT 1",
          name))
    return;
  throw conflict(
      "'{}' is the last admin with an invite that has no limit; first make another, with "
      "'traygrid invite --role admin --name NAME'",
      name);
}

void set_role(Database& database, const std::string& name, Role role) {
  database.run("UPDATE tokens SET role = ? WHERE name = ? AND role IN ('admin', 'user')", role, name);
}

std::map<std::string, Caller> tokens_of(Database& database, const std::string& name) {
  std::map<std::string, Caller> tokens;
  for (const std::string& hash : database.all<std::string>(
           "SELECT sha256 FROM tokens WHERE name = ? AND role IN ('admin', 'user')", name))
    tokens[hash] = find_token(database, hash).value();
  return tokens;
}

std::vector<std::string> remove_tokens_of(Database& database, const std::string& name) {
  std::vector<std::string> hashes = end_sign_on(database, name);
  // The proxy may know them by this name too, which would now be free.
  database.run("INSERT INTO barred_sign_ons VALUES (?) ON CONFLICT DO NOTHING", name);
  for (std::string& hash : database.all<std::string>(
           "DELETE FROM tokens WHERE name = ? AND worker IS NULL RETURNING sha256", name))
    hashes.push_back(std::move(hash));
  return hashes;
}

std::vector<JobId> jobs_of(Database& database, const std::string& owner) {
  return database.all<JobId>(
      "SELECT id FROM jobs WHERE owner = ? AND id NOT IN (SELECT job FROM deletions) ORDER BY id DESC",
      owner);
}

std::vector<JobId> unfinished_jobs_of(Database& database, const std::string& owner) {
  return database.all<JobId>("SELECT id FROM jobs WHERE owner = ? AND ended_at IS NULL ORDER BY id DESC",
                             owner);
}

void drop_notices_of(Database& database, const std::string& owner) {
  database.run("DELETE FROM notices WHERE job IN (SELECT id FROM jobs WHERE owner = ?)", owner);
}

// Triggers move the blobs' sizes in `usage`; what is then left there lies in the jobs' own rows. The heir has
// fetched none of the jobs, so none is on its way to expire.
void hand_over_jobs(Database& database, const std::string& owner, const std::string& heir) {
  database.run("DELETE FROM fetches WHERE job IN (SELECT id FROM jobs WHERE owner = ?)", owner);
  for (const char* sql :
       {"UPDATE jobs SET owner = ?1, idempotency_key = NULL WHERE owner = ?2",
        "UPDATE promises SET owner = ?1 WHERE owner = ?2",
        "INSERT INTO job_tallies SELECT ?1, state, jobs FROM job_tallies WHERE owner = ?2"
        "  ON CONFLICT (owner, state) DO UPDATE SET jobs = job_tallies.jobs + excluded.jobs",
        "INSERT INTO blob_owners SELECT sha256, ?1 FROM blob_owners WHERE owner = ?2 ON CONFLICT DO NOTHING"})
    database.run(sql, heir, owner);
  forget_watches_of(database, owner);
  database.run("DELETE FROM job_tallies WHERE owner = ?", owner);
  database.run("DELETE FROM blob_owners WHERE owner = ?", owner);
  database.run(
      "INSERT INTO usage SELECT ?1, bytes FROM usage WHERE owner = ?2"
      "  ON CONFLICT (owner) DO UPDATE SET bytes = usage.bytes + excluded.bytes",
      heir, owner);
  database.run("UPDATE usage SET bytes = 0 WHERE owner = ?", owner);
}

}  // namespace traygrid::store
