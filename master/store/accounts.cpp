#include "master/store/accounts.hpp"

namespace traygrid::store {

std::map<std::string, Caller> load_tokens(Database& database) {
  std::map<std::string, Caller> tokens;
  for (Rows rows = database.query("SELECT sha256, role, name, worker FROM tokens"); rows.next();) {
    Caller& caller = tokens[rows.take<std::string>()];
    rows.into(caller.role, caller.name, caller.worker);
  }
  return tokens;
}

std::optional<Caller> find_token(Database& database, const std::string& token_hash) {
  Rows rows = database.query("SELECT role, name, worker FROM tokens WHERE sha256 = ?", token_hash);
  if (!rows.next()) return std::nullopt;
  Caller caller;
  rows.into(caller.role, caller.name, caller.worker);
  return caller;
}

void add_token(Database& database, const std::string& token_hash, const Caller& caller) {
  database.run("INSERT INTO tokens (sha256, role, name, worker) VALUES (?, ?, ?, ?)", token_hash, caller.role,
               caller.name, caller.worker);
}

WorkerId add_worker(Database& database) {
  database.run("INSERT INTO workers DEFAULT VALUES");
  return {database.last_inserted_id()};
}

// Its id is 0, so that the lab's machines count from 1.
WorkerId reset_planner(Database& database) {
  database.run("INSERT INTO workers (id, planner) VALUES (0, 1) ON CONFLICT DO NOTHING");
  database.run("DELETE FROM tokens WHERE worker = 0");
  return {0};
}

bool is_planner(Database& database, WorkerId worker) {
  return database.one<bool>("SELECT planner FROM workers WHERE id = ?", worker).value_or(false);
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
    database.run("INSERT OR REPLACE INTO apps VALUES (?, ?)", app.name, app);
}

std::vector<AppDescription> load_apps(Database& database) {
  auto apps = database.all<AppDescription>("SELECT description FROM apps ORDER BY name");
  apps.insert(apps.begin(), command_app());
  return apps;
}

}  // namespace traygrid::store
