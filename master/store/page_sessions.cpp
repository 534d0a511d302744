#include "master/store/page_sessions.hpp"

namespace traygrid::store {

std::map<std::string, PageSession> load_page_sessions(Database& database) {
  return database.query("SELECT sha256, token_sha256, ends_at FROM page_sessions")
      .by_key<std::string>(&PageSession::token_hash, &PageSession::ends_at);
}

void add_page_session(Database& database, const std::string& hash, const PageSession& session) {
  database.run("INSERT INTO page_sessions VALUES (?, ?, ?)", hash, session.token_hash, session.ends_at);
}

void remove_page_session(Database& database, const std::string& hash) {
  database.run("DELETE FROM page_sessions WHERE sha256 = ?", hash);
}

}  // namespace traygrid::store
