#include "master/store/rulings.hpp"

namespace traygrid::store {

void rule_on_pause(Database& database, JobId job, const Caller& caller, bool paused) {
  if (caller.role == Role::admin) {
    database.run(
        "INSERT INTO rulings (job, paused_by) SELECT id, ? FROM jobs WHERE id = ?"
        "  ON CONFLICT (job) DO UPDATE SET paused_by = excluded.paused_by",
        paused ? std::optional(caller.name) : std::nullopt, job);
    return;
  }
  const auto admin = database.one<std::string>(
      "SELECT paused_by FROM rulings JOIN jobs ON id = job WHERE job = ? AND state = 'paused'", job);
  if (!admin) database.run("UPDATE rulings SET paused_by = NULL WHERE job = ?", job);
  if (paused || !admin) return;
  throw forbidden("job {} was paused by the admin '{}', so only an admin can resume it", job, *admin);
}

void rule_on_priority(Database& database, JobId job, const Caller& caller, int priority) {
  if (caller.role == Role::admin) {
    database.run(
        "INSERT INTO rulings (job, max_priority) SELECT id, ? FROM jobs WHERE id = ?"
        "  ON CONFLICT (job) DO UPDATE SET max_priority = excluded.max_priority",
        priority, job);
    return;
  }
  const auto ceiling = database.one<int>("SELECT max_priority FROM rulings WHERE job = ?", job);
  if (!ceiling || priority <= *ceiling) return;
  throw forbidden("an admin gave job {} priority {}, so only an admin can raise it above that", job,
                  *ceiling);
}

}  // namespace traygrid::store
