#include "master/store/job_views.hpp"

#include <algorithm>
#include <array>

#include "master/store/pack_data.hpp"

namespace traygrid::store {
namespace {

// Bound the work and the size of one page.
constexpr std::size_t max_packs_examined = 100'000;
constexpr std::size_t max_parts_listed = 5'000;

std::optional<IndexSet> find_round(Database& database, JobId job, int round) {
  return database.one<IndexSet>("SELECT indices FROM rounds WHERE job = ? AND round = ?", job, round);
}

PackDetail load_pack(Database& database, const JobStatus& job, const PackId& id, PackDataReader* details) {
  PackDetail pack{{id.round, id.index, has_ended(job.state) ? PackState::cancelled : PackState::waiting}};
  Rows rows = database.query(
      "SELECT state, attempts, workers.name, backend, exit_code, error, runtime_ms, iif(?, products, NULL)"
      "  FROM packs LEFT JOIN workers ON workers.id = worker WHERE job = ? AND round = ? AND idx = ?",
      details != nullptr, id);
  if (rows.next()) {
    rows.into(pack.state, pack.attempts, pack.worker, pack.backend, pack.exit_code, pack.error, pack.runtime,
              pack.products);
  }
  if (details != nullptr && !job.columns.empty()) pack.values = details->load(id).values;
  return pack;
}

std::int64_t count_in(PackState state, const PackCounts& packs) {
  const std::array counts{packs.waiting, packs.running, packs.done, packs.failed, packs.cancelled};
  return counts.at(static_cast<std::size_t>(state));
}

// The packs of one round that may be in the state that is asked for. Those that run or have failed can be few
// among millions, so they are looked up.
class Candidates {
 public:
  Candidates(Database& database, JobId job, int round, std::optional<PackState> state)
      : database_(database), job_(job), round_(round), state_(state), all_(find_round(database, job, round)) {
    if (state == PackState::running) {
      leased_ = database.all<std::int64_t>(
          "SELECT DISTINCT idx FROM attempts WHERE job = ? AND round = ? AND phase != 'queued' ORDER BY idx",
          job, round);
    }
  }

  bool round_exists() const { return all_.has_value(); }

  std::optional<std::int64_t> after(std::int64_t index) const {
    if (state_ == PackState::failed) {
      return database_.one<std::int64_t>(
          "SELECT min(idx) FROM failed_packs WHERE job = ? AND round = ? AND idx > ?", job_, round_, index);
    }
    if (state_ != PackState::running) return all_->after(index);
    const auto next = std::ranges::upper_bound(leased_, index);
    return next == leased_.end() ? std::nullopt : std::optional(*next);
  }

 private:
  Database& database_;
  JobId job_;
  int round_;
  std::optional<PackState> state_;
  std::optional<IndexSet> all_;
  std::vector<std::int64_t> leased_;
};

std::size_t count_parts(const PackDetail& pack) {
  if (!pack.products) return 0;
  std::size_t parts = pack.products->stdout_parts.size() + pack.products->stderr_parts.size();
  for (const File& file : pack.products->files) parts += file.parts.size();
  return parts;
}

}  // namespace

std::optional<JobStatus> find_job(Database& database, JobId id) {
  Rows rows = database.query(
      "SELECT name, app, owner, state, priority, waiting + running + done + failed + cancelled, waiting, "
      "running, done,"
      "  failed, cancelled, columns, figures, warnings, error,"
      "  strftime('%Y-%m-%dT%H:%M:%SZ', submitted_at, "
      "'unixepoch'),"
      "  strftime('%Y-%m-%dT%H:%M:%SZ', ended_at, 'unixepoch') FROM jobs WHERE id = ?",
      id);
  if (!rows.next()) return std::nullopt;
  JobStatus job{.id = id};
  PackCounts& packs = job.packs;
  rows.into(job.name, job.app, job.owner, job.state, job.priority, packs.total, packs.waiting, packs.running,
            packs.done, packs.failed, packs.cancelled, job.columns, job.figures, job.warnings, job.error,
            job.submitted_at, job.ended_at);
  return job;
}

Page<PackDetail> list_packs(Database& database, const JobStatus& job, const PackQuery& query) {
  Page<PackDetail> page;
  if (query.state && count_in(*query.state, job.packs) == 0) return page;
  PackDataReader details(database);
  std::size_t examined = 0;
  std::size_t parts = 0;
  std::int64_t after = query.after;
  for (int round = query.round;; ++round, after = -1) {
    const Candidates candidates(database, job.id, round, query.state);
    if (!candidates.round_exists()) return page;
    while (const auto index = candidates.after(after)) {
      if (page.items.size() == query.limit || ++examined > max_packs_examined || parts > max_parts_listed) {
        page.next = fmt::format("{}:{}", round, after);
        return page;
      }
      after = *index;
      PackDetail pack =
          load_pack(database, job, {job.id, round, after}, query.with_details ? &details : nullptr);
      if (query.state && pack.state != *query.state) continue;
      parts += count_parts(pack);
      page.items.push_back(std::move(pack));
    }
  }
}

std::optional<PackDetail> find_pack(Database& database, const JobStatus& job, std::optional<int> round,
                                    std::int64_t index) {
  if (!round) round = database.one<int>("SELECT max(round) FROM rounds WHERE job = ?", job.id);
  const auto indices = find_round(database, job.id, round.value_or(0));
  if (!indices || !indices->contains(index)) return std::nullopt;
  PackDataReader details(database);
  return load_pack(database, job, {job.id, *round, index}, &details);
}

}  // namespace traygrid::store
