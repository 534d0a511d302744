// How masters on one PostgreSQL database take turns.
//
// The database names one term, and a master's connections bear the name of its own (`Address::term`). Each
// transaction of a writer begins by checking that, under a lock which a takeover needs too. So whatever the
// clocks say, a deposed master commits nothing, and its successor sees all that it did commit.
#pragma once

#include "common/protocol/invite.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

struct Mastership {
  std::string term;
  std::int64_t beats = 0;
  bool is_connected = false;     // The term's master has some connection to the server.
  std::optional<Access> access;  // What its invites say, without a token.
  std::optional<std::string> blob_mark;
};

Mastership look_at_mastership(Database& database);
// Begins this connection's term, unless the master has beaten since it was seen.
bool take_over(Database& database, const Mastership& seen);
// False if the term is over.
bool beat(Database& database);

void announce(Database& database, const Access& access);
// Returns the one before.
std::optional<std::string> exchange_blob_mark(Database& database, const std::string& mark);

// Stores the certificate authority unless the grid has one, and returns the grid's.
std::string share_authority(Database& database, const std::string& pem);
std::optional<std::string> find_authority(Database& database);

// Not once the term is over, nor during a backup. Always true in SQLite, where the data folder has the locks.
bool may_remove_blobs(Database& database);
// Until the transaction ends.
void hold_off_removals(Database& database);

}  // namespace traygrid::store
