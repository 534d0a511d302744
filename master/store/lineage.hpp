// Which grid a database holds, and how far in that grid's history it has come.
//
// Each start of a master, and each restore, adds a row with a random mark. Between two such rows, history is
// measured by `progress`, which grows with each attempt that begins or ends and each entry of the audit
// trail. A copy that is put back and served again thus branches off, and never passes for what it was copied
// from.
#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

struct Position {
  std::string grid;   // The first mark, which is the grid's identity. It is empty before format 9.
  std::string start;  // The last mark.
  std::int64_t progress = 0;

  bool operator==(const Position&) const = default;
};
BOOST_DESCRIBE_STRUCT(Position, (), (grid, start, progress))

void record_start(Database& database);

// The following take a database of any format but 0.

Position position_of(Database& database);

// Whether the database's own history has passed through that position of the same grid.
bool has_reached(Database& database, const Position& position);

// A grid from before format 9 has no identity yet, but its tokens are as random as one.
bool hold_same_grid(Database& one, Database& other);

bool has_token(Database& database, std::string_view token);
bool has_revoked_anything(Database& database);

// False for a grid whose first start has not come as far as making invites.
bool has_been_used(Database& database);

}  // namespace traygrid::store
