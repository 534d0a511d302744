#include "master/store/mastership.hpp"

namespace traygrid::store {

Mastership look_at_mastership(Database& database) {
  Rows rows = database.query(
      "SELECT term, beats, EXISTS (SELECT 1 FROM pg_stat_activity WHERE application_name = term), access,"
      "  blob_mark FROM mastership, active_master");
  if (!rows.next()) throw Failure("the row that says which master is active has been deleted");
  Mastership seen;
  rows.into(seen.term, seen.beats, seen.is_connected, seen.access, seen.blob_mark);
  return seen;
}

bool take_over(Database& database, const Mastership& seen) {
  return database.one<bool>("SELECT take_over(?)", seen.beats).value();
}

// A beat need not be durable, so a slow disk does not look like a dead master.
bool beat(Database& database) {
  return database.has_rows(
      "UPDATE mastership SET beats = beats + 1 WHERE term = current_setting('application_name')"
      "  RETURNING set_config('synchronous_commit', 'off', true)");
}

void announce(Database& database, const Access& access) {
  database.run("UPDATE active_master SET access = ?", access);
}

std::optional<std::string> exchange_blob_mark(Database& database, const std::string& mark) {
  auto last = database.one<std::string>("SELECT blob_mark FROM active_master");
  database.run("UPDATE active_master SET blob_mark = ?", mark);
  return last;
}

std::string share_authority(Database& database, const std::string& pem) {
  database.run("UPDATE authority SET pem = ? WHERE pem IS NULL", pem);
  return find_authority(database).value();
}

std::optional<std::string> find_authority(Database& database) {
  return database.one<std::string>("SELECT pem FROM authority");
}

bool may_remove_blobs(Database& database) {
  return !database.is_postgres() ||
         database.has_rows(
             "SELECT 1 FROM mastership WHERE term = current_setting('application_name')"
             "  AND pg_try_advisory_xact_lock_shared('blobs'::regclass::bigint)");
}

void hold_off_removals(Database& database) {
  database.query("SELECT pg_advisory_xact_lock('blobs'::regclass::bigint)").next();
}

}  // namespace traygrid::store
