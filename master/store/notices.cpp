#include "master/store/notices.hpp"

#include "common/protocol/execution.hpp"

namespace traygrid::store {
namespace {

constexpr int first_quiet_seconds = 10;
constexpr int quiet_growth = 4;
constexpr int longest_quiet_seconds = 3600;

}  // namespace

void add_notices(Database& database, JobId id, const Submission& job) {
  for (std::size_t place = 0; place < job.notify.size(); ++place) {
    database.run("INSERT INTO notices (job, place, target, quiet_seconds) VALUES (?, ?, ?, ?)", id, place,
                 job.notify[place], execution_of(job).takes_turns ? first_quiet_seconds : 0);
  }
}

std::vector<std::string> targets_of(Database& database, JobId job) {
  return database.all<std::string>("SELECT target FROM notices WHERE job = ? ORDER BY place", job);
}

std::vector<NoticeStatus> list_notices(Database& database, JobId job) {
  return database.query("SELECT target, delivery, problem FROM notices WHERE job = ? ORDER BY place", job)
      .all(&NoticeStatus::target, &NoticeStatus::state, &NoticeStatus::problem);
}

// A cancelled job never goes on, so it needs no quiet time.
void post_notices(Database& database, JobId job, JobState state, const PackCounts& packs) {
  database.run(
      "UPDATE notices SET delivery = 'pending', endings = endings + 1, outcome = ?2, packs = ?3,"
      "  error = (SELECT error FROM jobs WHERE id = ?1),"
      "  last_line = (SELECT nullif(last_line, '') FROM causes WHERE job = ?1 ORDER BY packs DESC, id LIMIT "
      "1),"
      "  ended_at = unixepoch(), due_at = unixepoch() + quiet_seconds * ?4, failing_since = NULL, problem = "
      "NULL"
      "  WHERE job = ?1",
      job, state, packs, state != JobState::cancelled);
}

std::vector<Recipient> due_recipients(Database& database, std::size_t most_per_user) {
  Rows rows = database.query(
      "SELECT owner, target FROM ("
      "  SELECT owner, target, min(due_at) AS since,"
      "      row_number() OVER (PARTITION BY owner ORDER BY min(due_at), min(job), target) AS turn"
      "    FROM notices CROSS JOIN jobs ON id = job WHERE delivery = 'pending' AND due_at <= unixepoch()"
      "      AND (quiet_seconds = 0 OR jobs.ended_at IS NOT NULL) GROUP BY owner, target) AS due"
      "  WHERE turn <= ? ORDER BY turn, since LIMIT 1000",
      most_per_user);
  return rows.all(&Recipient::owner, &Recipient::target);
}

std::vector<Notice> due_notices(Database& database, const Recipient& recipient) {
  std::vector<Notice> notices;
  Rows rows = database.query(
      "SELECT id, name, app, owner, outcome, packs, n.error, last_line, n.ended_at, endings,"
      "    1000 * coalesce(unixepoch() - failing_since, 0)"
      "  FROM notices n CROSS JOIN jobs ON id = job WHERE delivery = 'pending' AND due_at <= unixepoch()"
      "    AND (quiet_seconds = 0 OR jobs.ended_at IS NOT NULL) AND owner = ? AND target = ?"
      "  ORDER BY n.ended_at, id LIMIT 500",
      recipient.owner, recipient.target);
  while (rows.next()) {
    auto& [job, ending, failing_for] = notices.emplace_back();
    rows.into(job.id, job.name, job.app, job.owner, job.state, job.packs, job.error, job.last_line,
              Timestamp<std::string>{job.ended_at}, ending, failing_for);
  }
  return notices;
}

void note_delivery(Database& database, const std::string& target, const Notice& notice) {
  database.run(
      "UPDATE notices SET quiet_seconds = CASE WHEN quiet_seconds * ?1 < ?2 THEN quiet_seconds * ?1 ELSE ?2 "
      "END"
      "  WHERE job = ?3 AND target = ?4",
      quiet_growth, longest_quiet_seconds, notice.job.id, target);
  database.run(
      "UPDATE notices SET delivery = 'delivered', problem = NULL WHERE job = ? AND target = ? AND endings = "
      "?",
      notice.job.id, target, notice.ending);
}

void give_up(Database& database, const std::string& target, const Notice& notice,
             const std::string& problem) {
  database.run(
      "UPDATE notices SET delivery = 'failed', problem = ? WHERE job = ? AND target = ? AND endings = ?",
      problem, notice.job.id, target, notice.ending);
}

void try_again(Database& database, const std::string& target, const Notice& notice,
               const std::string& problem, std::chrono::seconds delay) {
  database.run(
      "UPDATE notices SET problem = ?, due_at = unixepoch() + ?,"
      "  failing_since = coalesce(failing_since, unixepoch()) WHERE job = ? AND target = ? AND endings = ?",
      problem, delay.count(), notice.job.id, target, notice.ending);
}

void hold_mail(Database& database, const std::string& owner, const std::string& reason,
               std::chrono::seconds delay) {
  database.run(
      "UPDATE notices SET problem = ?, due_at = unixepoch() + ? WHERE delivery = 'pending'"
      "  AND due_at <= unixepoch() AND target LIKE 'mailto:%' AND (SELECT owner FROM jobs WHERE id = job) = "
      "?",
      reason, delay.count(), owner);
}

}  // namespace traygrid::store
