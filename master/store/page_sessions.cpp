#include "master/store/page_sessions.hpp"

namespace traygrid::store {

std::map<std::string, PageSession> load_page_sessions(Database& database) {
  std::map<std::string, PageSession> sessions;
  for (Rows rows = database.query("SELECT sha256, token_sha256, ends_at FROM page_sessions"); rows.next();) {
    PageSession& session = sessions[rows.take<std::string>()];
    rows.into(session.token_hash, session.ends_at);
  }
  return sessions;
}

void add_page_session(Database& database, const std::string& hash, const PageSession& session) {
  database.run("INSERT INTO page_sessions VALUES (?, ?, ?)", hash, session.token_hash, session.ends_at);
}

void remove_page_session(Database& database, const std::string& hash) {
  database.run("DELETE FROM page_sessions WHERE sha256 = ?", hash);
}

}  // namespace traygrid::store
