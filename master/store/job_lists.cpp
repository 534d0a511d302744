#include "master/store/job_lists.hpp"

#include <array>

#include "master/store/job_views.hpp"

namespace traygrid::store {
namespace {

constexpr int max_jobs_examined = 50'000;

// Each job that an index offers, and whether it matches.
std::string candidates_sql(std::string_view source, JobOrder order) {
  return fmt::format(
      "SELECT id, (?1 IS NULL OR owner = ?1) AND (?2 IS NULL OR state = ?2) AND id NOT IN deletions"
      "  AND (?3 = '' OR instr(lower(name || char(10) || app || char(10) || owner), lower(?3))"
      "       OR CAST(id AS TEXT) = ?3)"
      "  FROM jobs {} {}",
      source, order == JobOrder::newest ? "id < ?4 ORDER BY id DESC" : "id > ?4 ORDER BY id");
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
  Rows rows = database.query(sql_for(query), query.owner, query.state, query.search, last);
  for (int examined = 0; rows.next(); ++examined) {
    const auto id = rows.take<JobId>();
    const bool matches = rows.take<bool>();
    if (examined == max_jobs_examined || (matches && page.items.size() == query.limit)) {
      page.next = std::to_string(last.value);
      break;
    }
    if (matches) page.items.push_back(find_job(database, id).value());
    last = id;
  }
  return page;
}

}  // namespace traygrid::store
