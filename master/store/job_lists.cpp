#include "master/store/job_lists.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "master/store/job_views.hpp"

namespace traygrid::store {
namespace {

constexpr std::size_t max_jobs_examined = 50'000;
constexpr std::size_t jobs_per_query = 500;

// Each job that an index offers, and whether it matches apart from its text.
std::string candidates_sql(std::string_view source, JobOrder order) {
  return fmt::format(
      "SELECT id, (?1 IS NULL OR owner = ?1) AND (?2 IS NULL OR state = ?2)"
      "    AND NOT EXISTS (SELECT 1 FROM deletions WHERE job = id), name, app, owner"
      "  FROM jobs {} {} LIMIT ?4",
      source, order == JobOrder::newest ? "id < ?3 ORDER BY id DESC" : "id > ?3 ORDER BY id");
}

bool contains_in_any_case(std::string_view text, std::string_view part) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return !std::ranges::search(text, part, {}, lower, lower).empty();
}

// Reads the rest of a candidate's row.
bool matches(Rows& row, JobId id, const JobQuery& query) {
  if (!row.take<bool>()) return false;
  const auto name = row.take<std::string>();
  if (query.name && name != query.name && fnmatch(query.name->c_str(), name.c_str(), 0) != 0) return false;
  const std::string& search = query.search;
  return search.empty() || contains_in_any_case(name, search) ||
         contains_in_any_case(row.take<std::string>(), search) ||
         contains_in_any_case(row.take<std::string>(), search) || std::to_string(id.value) == search;
}

// Takes the index that should offer the fewest: unfinished jobs are few, and so are one user's.
const char* sql_for(const JobQuery& query) {
  using Orders = std::array<std::string, 2>;
  const auto in_both_orders = [](std::string_view source) {
    return Orders{candidates_sql(source, JobOrder::newest), candidates_sql(source, JobOrder::oldest)};
  };
  static const Orders all = in_both_orders("WHERE");
  static const Orders by_owner = in_both_orders("INDEXED BY jobs_by_owner WHERE owner = ?1 AND");
  static const Orders by_state = in_both_orders("INDEXED BY jobs_by_state WHERE state = ?2 AND");

  const Orders* source = query.owner ? &by_owner : &all;
  if (query.state && (!query.owner || !has_ended(*query.state))) source = &by_state;
  return source->at(static_cast<std::size_t>(query.order)).c_str();
}

}  // namespace

Page<JobStatus> list_jobs(Database& database, const JobQuery& query) {
  JobId last = query.after.value_or(JobId{query.order == JobOrder::newest ? INT64_MAX : 0});
  Page<JobStatus> page;
  for (std::size_t examined = 0, asked = jobs_per_query;; asked += jobs_per_query) {
    for (Rows rows = database.query(sql_for(query), query.owner, query.state, last, jobs_per_query);
         rows.next(); ++examined) {
      const auto id = rows.take<JobId>();
      const bool wanted = matches(rows, id, query);
      if (examined == max_jobs_examined || (wanted && page.items.size() == query.limit)) {
        page.next = std::to_string(last.value);
        return page;
      }
      if (wanted) page.items.push_back(find_job(database, id).value());
      last = id;
    }
    if (examined < asked) return page;
  }
}

}  // namespace traygrid::store
