// The web page's logins, which are stored so that they outlast a restart or a takeover.
#pragma once

#include <map>

#include "master/store/database.hpp"

namespace traygrid::store {

struct PageSession {
  std::string token_hash;
  std::int64_t ends_at = 0;  // In seconds since 1970.
};

// By the hash of each session's secret.
std::map<std::string, PageSession> load_page_sessions(Database& database);
void add_page_session(Database& database, const std::string& hash, const PageSession& session);
void remove_page_session(Database& database, const std::string& hash);

}  // namespace traygrid::store
