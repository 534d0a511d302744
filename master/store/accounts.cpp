#include "master/store/accounts.hpp"

#include "master/store/sign_ons.hpp"

namespace traygrid::store {

std::int64_t seconds_after(std::chrono::milliseconds time) {
  const auto then = std::chrono::system_clock::now() + time;
  return std::chrono::ceil<std::chrono::seconds>(then.time_since_epoch()).count();
}

std::map<std::string, Caller> load_tokens(Database& database) {
  return database.query("SELECT sha256, role, name, worker, expires_at, uses_left, sign_on FROM tokens")
      .by_key<std::string>(&Caller::role, &Caller::name, &Caller::worker, &Caller::expires_at,
                           &Caller::uses_left, &Caller::sign_on);
}

std::optional<Caller> find_token(Database& database, const std::string& token_hash) {
  return database
      .query("SELECT role, name, worker, expires_at, uses_left, sign_on FROM tokens WHERE sha256 = ?",
             token_hash)
      .first(&Caller::role, &Caller::name, &Caller::worker, &Caller::expires_at, &Caller::uses_left,
             &Caller::sign_on);
}

TokenId add_token(Database& database, const std::string& token_hash, const Caller& caller) {
  return *database.one<TokenId>(
      "INSERT INTO tokens (sha256, role, name, worker, expires_at, uses_left, sign_on)"
      "  VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
      token_hash, caller.role, caller.name, caller.worker, caller.expires_at, caller.uses_left,
      caller.sign_on);
}

Caller use_token(Database& database, const std::string& token_hash) {
  auto caller = find_token(database, token_hash);
  if (!caller) throw Error(Error::Kind::unauthenticated, "this token has just been revoked");
  if (!caller->uses_left) return *caller;
  if (caller->uses_left == 0) throw used_up();
  database.run("UPDATE tokens SET uses_left = ? WHERE sha256 = ?", --*caller->uses_left, token_hash);
  return *caller;
}

Error used_up() {
  return {Error::Kind::unauthenticated,
          "the invite has been used as often as it may be; ask the grid's admin for another"};
}

void save_last_use(Database& database, const std::string& token_hash, std::int64_t time) {
  database.run("UPDATE tokens SET last_used_at = ? WHERE sha256 = ?", time, token_hash);
}

Page<TokenStatus> list_tokens(Database& database, TokenId after, std::size_t limit) {
  Page<TokenStatus> page;
  Rows rows = database.query(
      "SELECT id, role, name, created_at, expires_at, uses_left, last_used_at, sign_on FROM tokens"
      "  WHERE worker IS NULL AND id > ?"
      "  AND (expires_at IS NULL OR expires_at >= ?) AND uses_left IS DISTINCT FROM 0 ORDER BY id LIMIT ?",
      after, seconds_after({}), limit);
  while (rows.next()) {
    TokenStatus& token = page.items.emplace_back();
    rows.into(token.id, token.role, token.name, Timestamp<std::string>{token.created_at},
              Timestamp<std::optional<std::string>>{token.expires_at}, token.uses_left,
              Timestamp<std::optional<std::string>>{token.last_used_at}, token.sign_on);
  }
  if (page.items.size() == limit) page.next = std::to_string(page.items.back().id.value);
  return page;
}

std::string remove_token(Database& database, TokenId id) {
  if (!database.has_rows(
          "SELECT 1 FROM tokens WHERE role = 'admin' AND expires_at IS NULL AND uses_left IS NULL "
          "AND sign_on IS NULL AND id != ?",
          id)) {
    throw conflict("token {} is the last admin's that has no limit; invite another admin first", id);
  }
  bar_sign_on_of(database, id);
  return database.one<std::string>("DELETE FROM tokens WHERE id = ? RETURNING sha256", id).value();
}

std::vector<std::string> remove_expired_tokens(Database& database) {
  return database.all<std::string>("DELETE FROM tokens WHERE expires_at < ? RETURNING sha256",
                                   seconds_after({}));
}

WorkerId add_worker(Database& database, std::optional<WorkerId> original) {
  const WorkerId worker = *database.one<WorkerId>("INSERT INTO workers DEFAULT VALUES RETURNING id");
  if (original) database.run("INSERT INTO clones VALUES (?, ?)", *original, worker);
  return worker;
}

std::vector<WorkerId> clones_of(Database& database, WorkerId worker) {
  return database.all<WorkerId>(
      "WITH RECURSIVE kin (id) AS (SELECT clone FROM clones WHERE original = ?"
      "    UNION ALL SELECT clone FROM clones JOIN kin ON original = id)"
      "  SELECT id FROM kin WHERE id IN (SELECT worker FROM tokens) ORDER BY id DESC",
      worker);
}

std::vector<std::string> remove_credentials(Database& database, WorkerId worker) {
  return database.all<std::string>("DELETE FROM tokens WHERE worker = ? RETURNING sha256", worker);
}

// Its id is 0, so that the lab's machines count from 1.
WorkerId reset_planner(Database& database) {
  database.run("INSERT INTO workers (id, planner) VALUES (0, 1) ON CONFLICT DO NOTHING");
  remove_credentials(database, {0});
  return {0};
}

bool is_planner(Database& database, WorkerId worker) {
  return database.one<bool>("SELECT planner FROM workers WHERE id = ?", worker).value_or(false);
}

std::string name_of_worker(Database& database, WorkerId worker) {
  return database.one<std::string>("SELECT name FROM workers WHERE id = ?", worker).value_or("");
}

void save_hello(Database& database, WorkerId worker, const Hello& hello) {
  database.run("UPDATE workers SET name = ?, session = ?, profile = ? WHERE id = ?", hello.profile.name,
               hello.session, hello.profile, worker);
}

std::optional<std::string> session_of(Database& database, WorkerId worker) {
  return database.one<std::string>("SELECT session FROM workers WHERE id = ?", worker);
}

void save_apps(Database& database, const std::vector<AppDescription>& apps) {
  database.run("DELETE FROM apps");
  for (const AppDescription& app : apps)
    database.run("INSERT INTO apps VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET description = ?2",
                 app.name, app);
}

std::vector<AppDescription> load_apps(Database& database) {
  auto apps = database.all<AppDescription>(
      "SELECT description, name FROM apps UNION ALL"
      "  SELECT description, name FROM plugins WHERE name NOT IN (SELECT name FROM apps) ORDER BY name");
  apps.insert(apps.begin(), command_app());
  return apps;
}

}  // namespace traygrid::store
