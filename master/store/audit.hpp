// Who changed what. An entry is written in the transaction of its change.
#pragma once

#include "common/protocol/admin.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The actor of what the master does by itself.
inline constexpr const char* master_actor = "(master)";

void audit(Database& database, const AuditNote& note);

// Newest first, from before `before`.
Page<AuditEntry> list_audit(Database& database, std::int64_t before, std::size_t limit);

}  // namespace traygrid::store
