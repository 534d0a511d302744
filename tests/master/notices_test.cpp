// Nothing here is sent anywhere: these are the wording, the pace and the rows of notices.

#include "master/store/notices.hpp"

#include <doctest/doctest.h>

#include "common/protocol/program.hpp"
#include "master/notify/mail_allowance.hpp"
#include "master/notify/messages.hpp"
#include "master/notify/targets.hpp"
#include "master/store/ledger.hpp"
#include "master/store/records.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::notify {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

TEST_CASE("line breaks in users' text begin no header, and no line of a notice") {
  const std::string text = "a\r\nBcc: cy@lab.example\r\n.\r\nPacks: all";
  const store::Notice notice{{.name = text, .owner = "ada", .state = JobState::failed, .error = text}};
  Mail mail = mail_about({&notice, 1}, "");
  mail.from = mail.to = "ada@lab.example";
  CHECK(mail.text.find("\nPacks: all") == std::string::npos);
  CHECK(format_mail(mail).find("\nBcc:") == std::string::npos);

  mail.subject = text;
  CHECK(format_mail(mail).find("\nBcc:") == std::string::npos);
}

TEST_CASE("a user's mail slows to one in five minutes, and recovers") {
  MailAllowance allowance;
  const auto start = MailAllowance::Clock::time_point() + 1s;
  for (int i = 0; i < MailAllowance::burst; ++i) allowance.spend(start);
  CHECK(allowance.mails_left(start + 4min) == 0);
  CHECK(allowance.time_to_next(start + 4min) == 1min);
  CHECK(allowance.mails_left(start + 5min) == 1);
  CHECK(allowance.mails_left(start + 24h) == MailAllowance::burst);
}

// One job with one target, in a transaction that is never committed.
struct StoredJob {
  store::Database database = store::new_database();
  store::Recipient recipient{"ada", "mailto:ada@lab.example"};
  JobId id;

  explicit StoredJob(const std::string& app) {
    Submission job{{.app = app, .name = "fit", .params = {{"argv", Texts{"true"}}}}};
    job.notify = {recipient.target};
    database.begin();
    id = store::add_job(database, {.submission = job, .owner = recipient.owner}).id;
  }

  void become(JobState state) {
    AttemptId last_attempt;
    store::write_records(database, {scheduler::JobRecord{.id = id, .state = state}}, {}, last_attempt);
  }

  void wait(std::chrono::seconds time) {
    database.run("UPDATE notices SET due_at = due_at - ?", time.count());
  }

  std::vector<store::Notice> due() {
    auto notices = store::due_notices(database, recipient);
    CHECK(store::due_recipients(database, max_targets).size() == notices.size());
    return notices;
  }
};

TEST_CASE("a notice keeps how its job ended, until the job ends again") {
  StoredJob job(command_app().name);
  CHECK(job.due().empty());
  job.become(JobState::failed);
  job.become(JobState::running);
  const store::Notice under_way = job.due().at(0);
  CHECK(under_way.job.state == JobState::failed);

  job.become(JobState::done);
  store::note_delivery(job.database, job.recipient.target, under_way);
  CHECK(job.due().at(0).job.state == JobState::done);
}

TEST_CASE("a job of functions is told of only when it stays ended, and ever less often") {
  StoredJob job(function_app().name);
  job.become(JobState::done);
  job.become(JobState::running);
  job.wait(1h);
  CHECK(job.due().empty());

  for (const auto quiet : {10s, 40s, 160s, 640s, 2560s, 3600s, 3600s}) {
    job.become(JobState::done);
    job.wait(quiet - 9s);
    CHECK(job.due().empty());
    job.wait(9s);
    store::note_delivery(job.database, job.recipient.target, job.due().at(0));
  }
  job.become(JobState::cancelled);
  CHECK(job.due().size() == 1);
}

}  // namespace
}  // namespace traygrid::notify
