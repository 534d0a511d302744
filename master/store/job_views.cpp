#include "master/store/job_views.hpp"

#include <algorithm>
#include <array>

#include "common/protocol/program.hpp"
#include "master/store/checksums.hpp"
#include "master/store/pack_data.hpp"

namespace traygrid::store {
namespace {

// Bound the work and the size of one page.
constexpr std::size_t max_packs_examined = 100'000;
constexpr std::size_t max_page_bytes = 1 << 20;  // Of details. The pack that passes this is the last.
constexpr int max_bytes_read_ahead = 64 << 10;   // Of one pack's products.

std::optional<IndexSet> find_round(Database& database, JobId job, int round) {
  return database.one<IndexSet>("SELECT indices FROM rounds WHERE job = ? AND round = ?", job, round);
}

// Reads packs of one round in rising order, `reach` indices at a time.
class PackReader {
 public:
  PackReader(Database& database, const JobStatus& job, int round, bool with_details, std::int64_t reach)
      : database_(database), job_(job), round_(round), with_details_(with_details), reach_(reach) {}

  PackDetail load(std::int64_t index) {
    if (index > read_until_) read_from(index);
    PackDetail pack{{round_, index, has_ended(job_.state) ? PackState::cancelled : PackState::waiting}};
    if (auto stored = at_hand_.extract(index)) pack = std::move(stored.mapped());
    if (with_long_products_ == index) {
      pack.products = first_checked<Products>(
          database_.query("SELECT products, checksum FROM packs WHERE job = ? AND round = ? AND idx = ?",
                          job_.id, round_, index),
          {DamagedRecord::Kind::result, job_.id, round_, index});
    }
    if (with_details_ && !job_.columns.empty()) pack.values = values_of(index);
    return pack;
  }

 private:
  // Nothing can bring a row of the table back, and the results beside it must stay within reach.
  std::vector<std::string> values_of(std::int64_t index) {
    try {
      return data_.load({job_.id, round_, index}).values;
    } catch (const RecordDamage&) {
      std::vector<std::string> values(job_.columns.size(), "(damaged on the master)");
      return values;
    }
  }

  void read_from(std::int64_t first) {
    at_hand_.clear();
    read_until_ = first + std::min(reach_ - 1, INT64_MAX - std::max<std::int64_t>(first, 0));
    Rows rows = database_.query(
        "SELECT idx, state, attempts, workers.name, backend, exit_code, error, runtime_ms, "
        "peak_memory_bytes, cpu_ms,"
        "    CASE WHEN ?1 = 1 THEN length(products) END,"
        "    CASE WHEN ?1 = 1 THEN CASE WHEN length(products) <= ?2 THEN products END END,"
        "    CASE WHEN ?1 = 1 THEN checksum END FROM packs LEFT JOIN workers ON workers.id = worker"
        "  WHERE job = ?3 AND round = ?4 AND idx BETWEEN ?5 AND ?6 ORDER BY idx",
        with_details_, max_bytes_read_ahead, job_.id, round_, first, read_until_);
    while (rows.next()) {
      PackDetail pack{{round_, rows.take<std::int64_t>()}};
      rows.into(pack.state, pack.attempts, pack.worker, pack.backend, pack.exit_code, pack.error,
                pack.runtime, pack.peak_memory_bytes, pack.cpu_time);
      const std::int64_t index = pack.index;
      const auto length = rows.take<std::optional<std::int64_t>>();
      if (length && *length <= max_bytes_read_ahead)
        pack.products = take_checked<Products>(rows, {DamagedRecord::Kind::result, job_.id, round_, index});
      at_hand_.emplace(index, std::move(pack));
      if (length > max_bytes_read_ahead) {
        with_long_products_ = index;
        read_until_ = index;
        return;
      }
    }
  }

  Database& database_;
  const JobStatus& job_;
  int round_;
  bool with_details_;
  std::int64_t reach_;
  PackDataReader data_{database_};
  std::map<std::int64_t, PackDetail> at_hand_;
  std::optional<std::int64_t>
      with_long_products_;  // Reading ahead stops at such a pack, and leaves them out.
  std::int64_t read_until_ = INT64_MIN;
};

// Packs that run or have failed may lie far apart, and details can be long.
std::int64_t reach_for(const PackQuery& query) {
  if (query.state == PackState::running || query.state == PackState::failed) return 1;
  return query.with_details ? 32 : 256;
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

// About what its details take as JSON.
std::size_t bytes_of(const PackDetail& pack) {
  constexpr std::size_t bytes_per_item = 100;
  std::size_t bytes = 0;
  const auto add = [&](const std::vector<Part>& parts) {
    for (const Part& part : parts) bytes += bytes_per_item + part.data.size();
  };
  for (const std::string& value : pack.values) bytes += value.size();
  if (!pack.products) return bytes;
  add(pack.products->stdout_parts);
  add(pack.products->stderr_parts);
  for (const File& file : pack.products->files) {
    bytes += bytes_per_item + file.name.size();
    add(file.parts);
  }
  return bytes;
}

}  // namespace

std::optional<JobStatus> find_job(Database& database, JobId id) {
  Rows rows = database.query(
      "SELECT name, app, owner, state, priority, waiting + running + done + failed + cancelled, waiting,"
      "  running, done, failed, cancelled, columns, figures, warnings, error, submitted_at, ended_at, doubts,"
      "  parent, children, awaited_child, waits_for_input, feeds.pieces, feeds.bytes, feeds.closed, "
      "feeds.failure"
      "  FROM jobs LEFT JOIN feeds ON feeds.job = jobs.id WHERE id = ?",
      id);
  if (!rows.next()) return std::nullopt;
  JobStatus job{.id = id};
  PackCounts& packs = job.packs;
  rows.into(job.name, job.app, job.owner, job.state, job.priority, packs.total, packs.waiting, packs.running,
            packs.done, packs.failed, packs.cancelled, job.columns, job.figures, job.warnings, job.error,
            Timestamp<std::string>{job.submitted_at}, Timestamp<std::optional<std::string>>{job.ended_at});
  for (const auto& [key, doubt] : rows.take<std::map<std::string, std::string>>()) {
    if (std::ranges::count(job.warnings, doubt) == 0) job.warnings.push_back(doubt);
  }
  rows.into(job.parent, job.children, job.awaited_child, job.waits_for_input);
  if (const auto pieces = rows.take<std::optional<std::int64_t>>()) {
    job.feed = FeedStatus{*pieces};
    rows.into(job.feed->bytes, job.feed->closed, job.feed->failure);
  }
  job.has_outputs = has_outputs(job.app);
  return job;
}

Page<PackDetail> list_packs(Database& database, const JobStatus& job, const PackQuery& query) {
  Page<PackDetail> page;
  if (query.state && count_in(*query.state, job.packs) == 0) return page;
  std::size_t examined = 0;
  std::size_t bytes = 0;
  std::int64_t after = query.after;
  for (int round = query.round;; ++round, after = -1) {
    const Candidates candidates(database, job.id, round, query.state);
    if (!candidates.round_exists()) {
      // A plan that waits for input takes a round's number, and makes no round.
      const auto next =
          database.one<int>("SELECT min(round) FROM rounds WHERE job = ? AND round > ?", job.id, round);
      if (!next) return page;
      round = *next - 1;
      continue;
    }
    PackReader packs(database, job, round, query.with_details, reach_for(query));
    while (const auto index = candidates.after(after)) {
      if (page.items.size() == query.limit || ++examined > max_packs_examined || bytes > max_page_bytes) {
        page.next = fmt::format("{}:{}", round, after);
        return page;
      }
      after = *index;
      PackDetail pack = packs.load(after);
      if (query.state && pack.state != *query.state) continue;
      bytes += bytes_of(pack);
      page.items.push_back(std::move(pack));
    }
  }
}

// It skips in turn to the next pack that is asked for, and to the next that has ended.
EndedPacks list_ended_packs(Database& database, JobId id, const IndexSet& among) {
  constexpr std::size_t most_packs = 1000;
  const auto job = find_job(database, id);
  if (!job) throw not_found("there is no job {}", id);
  EndedPacks ended{*job};
  PackReader packs(database, *job, 1, true, 1);
  std::size_t bytes = 0;
  for (auto index = among.first(); index && ended.items.size() < most_packs && bytes <= max_page_bytes;) {
    const auto found = database.one<std::int64_t>(
        "SELECT idx FROM packs WHERE job = ? AND round = 1 AND idx >= ? AND state IN ('done', 'failed')"
        "  ORDER BY idx LIMIT 1",
        id, *index);
    if (!found) break;
    if (among.contains(*found)) bytes += bytes_of(ended.items.emplace_back(packs.load(*found)));
    index = among.after(*found);
  }
  return ended;
}

std::optional<PackDetail> find_pack(Database& database, const JobStatus& job, std::optional<int> round,
                                    std::int64_t index) {
  if (!round) round = database.one<int>("SELECT max(round) FROM rounds WHERE job = ?", job.id);
  const auto indices = find_round(database, job.id, round.value_or(0));
  if (!indices || !indices->contains(index)) return std::nullopt;
  return PackReader(database, job, *round, true, 1).load(index);
}

}  // namespace traygrid::store
