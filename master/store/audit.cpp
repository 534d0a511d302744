#include "master/store/audit.hpp"

namespace traygrid::store {

void audit(Database& database, const AuditNote& note) {
  database.run("INSERT INTO audit (actor, action, subject, detail) VALUES (?, ?, ?, ?)", note.actor,
               note.action, note.subject, note.detail);
}

Page<AuditEntry> list_audit(Database& database, std::int64_t before, std::size_t limit) {
  Page<AuditEntry> page;
  Rows rows = database.query(
      "SELECT id, at, actor, action, subject, detail FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?",
      before, limit);
  while (rows.next()) {
    AuditEntry& entry = page.items.emplace_back();
    rows.into(entry.id, Timestamp<std::string>{entry.at}, entry.actor, entry.action, entry.subject,
              entry.detail);
  }
  if (page.items.size() == limit) page.next = std::to_string(page.items.back().id);
  return page;
}

}  // namespace traygrid::store
