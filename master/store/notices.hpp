// The notices that tell of a job's end. A job has one for each of its targets.
//
// A notice keeps how the job ended, for the job may be retried before that is told. If it then ends again,
// the newer ending takes the place of the older, so that none arrives out of order.
//
// A job of functions ends whenever it runs out of calls. Its notice is due only once the job has stayed ended
// for a quiet time, which grows with each notice that is delivered.
#pragma once

#include "common/protocol/notices.hpp"
#include "common/protocol/status.hpp"
#include "common/protocol/submission.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

struct EndedJob {
  JobId id;
  std::string name;
  std::string app;
  std::string owner;
  JobState state = JobState::done;
  PackCounts packs;
  std::optional<std::string> error;
  std::optional<std::string> last_line;  // What a pack with the commonest failure printed last.
  std::string ended_at;
};
BOOST_DESCRIBE_STRUCT(EndedJob, (), (id, name, app, owner, state, packs, error, last_line, ended_at))

struct Notice {
  EndedJob job;
  std::int64_t ending = 1;  // It counts the times that the job has ended.
  std::chrono::milliseconds failing_for{};
};

// The notices from one user to one target are sent one after another.
struct Recipient {
  std::string owner;
  std::string target;

  auto operator<=>(const Recipient&) const = default;
};

void add_notices(Database& database, JobId id, const Submission& job);
std::vector<std::string> targets_of(Database& database, JobId job);
std::vector<NoticeStatus> list_notices(Database& database, JobId job);  // With their whole URLs.

// This belongs in the transaction that ends the job, after its error and failures are written.
void post_notices(Database& database, JobId job, JobState state, const PackCounts& packs);

// Those for whom a notice is due. Users take turns in the list, and each has `most_per_user` entries at most.
std::vector<Recipient> due_recipients(Database& database, std::size_t most_per_user);
std::vector<Notice> due_notices(Database& database, const Recipient& recipient);  // The oldest 500.

// These three leave the delivery pending if the job has ended again since `notice` was read.
void note_delivery(Database& database, const std::string& target, const Notice& notice);
void give_up(Database& database, const std::string& target, const Notice& notice, const std::string& problem);
void try_again(Database& database, const std::string& target, const Notice& notice,
               const std::string& problem, std::chrono::seconds delay);

// Puts off all of the user's mail that is due.
void hold_mail(Database& database, const std::string& owner, const std::string& reason,
               std::chrono::seconds delay);

}  // namespace traygrid::store
