#include "master/store/people.hpp"

#include "master/store/allotments.hpp"
#include "master/store/audit.hpp"
#include "master/store/names.hpp"

namespace traygrid::store {
namespace {

// Whoever has had a job or a file has a row in `usage`.
bool is_taken(Database& database, const std::string& name) {
  return database.has_rows(
      "SELECT 1 FROM usage WHERE owner = ?1 UNION ALL SELECT 1 FROM tokens WHERE name = ?1 LIMIT 1", name);
}

bool has_left_traces(Database& database, const std::string& name) {
  return database.has_rows("SELECT 1 FROM usage WHERE owner = ?", name);
}

// The first that is free of `wish`, "STEM2)", "STEM3)" and so on.
std::string free_name(Database& database, std::string wish, const std::string& stem) {
  for (int number = 2; is_taken(database, wish); ++number) wish = fmt::format("{}{})", stem, number);
  return wish;
}

void rename_owner(Database& database, const std::string& from, const std::string& to) {
  drop_allotment(database, to);
  database.run("UPDATE allotments SET name = ? WHERE name = ?", to, from);
  database.run("UPDATE compute_time SET name = ? WHERE name = ? AND kind = 'user'", to, from);
  for (const char* sql :
       {"UPDATE jobs SET owner = ? WHERE owner = ?", "UPDATE job_tallies SET owner = ? WHERE owner = ?",
        "UPDATE blob_owners SET owner = ? WHERE owner = ?", "UPDATE promises SET owner = ? WHERE owner = ?",
        "UPDATE usage SET owner = ? WHERE owner = ?", "UPDATE watched_jobs SET owner = ? WHERE owner = ?",
        "UPDATE existing_files SET owner = ? WHERE owner = ?"})
    database.run(sql, to, from);
}

}  // namespace

void require_distinct_name(Database& database, const std::string& name) {
  const auto names = database.all<std::string>(
      "SELECT DISTINCT name FROM tokens WHERE worker IS NULL AND uses_left IS DISTINCT FROM 0");
  if (std::ranges::count(names, name) > 0) return;
  for (const std::string& other : names) {
    if (!look_alike(name, other)) continue;
    throw bad_input(
        "'{0}' looks like '{1}', who has an invite: write '{1}' for the same person, or choose "
        "another name",
        name, other)
        .in_field("name");
  }
}

Vacancy vacate_name(Database& database, const std::string& name, const std::string& actor) {
  if (database.has_rows("SELECT 1 FROM tokens WHERE name = ? AND role IN ('admin', 'user')"
                        "  AND uses_left IS DISTINCT FROM 0 LIMIT 1",
                        name))
    return {};
  if (!has_left_traces(database, name)) return {.concerns_scheduler = drop_allotment(database, name)};
  const std::string aside = free_name(database, name + " (former)", name + " (former ");
  rename_owner(database, name, aside);
  audit(database, {actor, "rename", fmt::format("'{}'", name), fmt::format("is now '{}'", aside)});
  return {aside, true};
}

bool is_set_aside(const std::string& name) {
  return name.ends_with(')') && name.find(" (former") != std::string::npos;
}

void tidy_stored_names(Database& database) {
  for (const std::string& name :
       database.all<std::string>("SELECT name FROM tokens UNION SELECT owner FROM usage ORDER BY 1")) {
    std::string wish = tidy_name(name);
    if (wish.empty()) wish = "unnamed";
    if (wish == name) continue;
    const std::string tidy = free_name(database, wish, wish + " (");
    rename_owner(database, name, tidy);
    database.run("UPDATE tokens SET name = ? WHERE name = ?", tidy, name);
    audit(database, {master_actor, "rename", fmt::format("'{}'", name), fmt::format("is now '{}'", tidy)});
  }
}

}  // namespace traygrid::store
