// `traygrid logs`: what a pack has printed.

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cli/commands.hpp"
#include "cli/login.hpp"
#include "common/crypto/base64.hpp"
#include "common/protocol/enum_names.hpp"
#include "common/protocol/failed_attempt.hpp"
#include "common/protocol/live.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr int wait_ms = 5000;

// Hands over the stream's bytes from `first` up to `end`, a part at a time.
void read_range(Session& session, const std::vector<Part>& parts, std::uint64_t first, std::uint64_t end,
                const std::function<void(std::string_view)>& take) {
  std::uint64_t offset = 0;
  for (const Part& part : parts) {
    const std::uint64_t from = std::max(first, offset);
    const std::uint64_t to = std::min(end, offset + part.size);
    if (from < to) take(std::string_view(session.get_part(part)).substr(from - offset, to - from));
    offset += part.size;
  }
}

// What has been shown of one of an attempt's streams.
class Shown {
 public:
  std::uint64_t bytes() const { return bytes_; }

  void add(const Stretch& stretch) {
    if (stretch.offset > bytes_) say("[{} skipped]", format_size(stretch.offset - bytes_));
    const std::string news = from_base64(stretch.data);
    bytes_ = stretch.offset + news.size();
    if (!news.empty()) last_ = news;
    print_untrusted(news);
  }

  // The stored stream may have its middle cut out, or be that of another attempt. Then the last bytes shown
  // are elsewhere in it, or nowhere. One that is longer than a blob is never cut, and is not held in memory.
  void finish(Session& session, const std::vector<Part>& parts) const {
    if (size_of(parts) > blob_bytes) {
      std::string stored;
      read_range(session, parts, bytes_ - last_.size(), bytes_,
                 [&](std::string_view piece) { stored += piece; });
      return read_range(session, parts, stored == last_ ? bytes_ : 0, UINT64_MAX, print_untrusted);
    }
    std::string whole;
    for (const Part& part : parts) whole += session.get_part(part);
    const std::size_t place = whole.rfind(last_, bytes_ - last_.size());
    print_untrusted(std::string_view(whole).substr(place == std::string::npos ? 0 : place + last_.size()));
  }

 private:
  std::uint64_t bytes_ = 0;
  std::string last_;
};

std::string pack_route(JobId job, std::int64_t index) {
  return job_route(job, fmt::format("/packs/{}", index));
}

std::vector<FailedAttempt> failed_attempts(Session& session, JobId job, std::int64_t index) {
  return session.get<Page<FailedAttempt>>(pack_route(job, index) + "/failed-attempts").items;
}

// Leaves out the failure that has just been shown.
void mention_earlier(Session& session, JobId job, const PackDetail& pack) {
  std::vector<FailedAttempt> attempts = failed_attempts(session, job, pack.index);
  if (!attempts.empty() && attempts.back().error == pack.error) attempts.pop_back();
  for (const FailedAttempt& attempt : attempts)
    say("Earlier, attempt {} failed on {}: {}", attempt.number, attempt.worker, attempt.error);
  if (!attempts.empty())
    say("'traygrid logs {} {} --attempt {}' shows what it printed", job, pack.index, attempts.back().number);
}

void print_rest(Session& session, JobId job, std::int64_t index, const Shown& output, const Shown& errors) {
  const auto pack = session.get<PackDetail>(pack_route(job, index));
  if (pack.products) {
    output.finish(session, pack.products->stdout_parts);
    errors.finish(session, pack.products->stderr_parts);
    if (pack.error) say("Pack {} failed: {}", index, *pack.error);
  } else {
    say("Pack {} is {}, and no attempt of it has ended with output{}", index, name_of(pack.state),
        pack.state == PackState::running ? "; --follow shows what it prints" : "");
  }
  if (pack.attempts > 1 || !pack.products) mention_earlier(session, job, pack);
}

void print_attempt(Session& session, JobId job, std::int64_t index, int number) {
  const std::vector<FailedAttempt> attempts = failed_attempts(session, job, index);
  const auto attempt = std::ranges::find(attempts, number, &FailedAttempt::number);
  if (attempt != attempts.end()) {
    Shown().finish(session, attempt->products.stdout_parts);
    Shown().finish(session, attempt->products.stderr_parts);
    return say("Attempt {} of pack {} failed on {}: {}", number, index, attempt->worker, attempt->error);
  }
  const auto pack = session.get<PackDetail>(pack_route(job, index));
  if (pack.products && pack.state >= PackState::done && pack.attempts == number)
    return print_rest(session, job, index, {}, {});
  std::vector<int> kept;
  std::ranges::transform(attempts, std::back_inserter(kept), &FailedAttempt::number);
  throw bad_input("nothing is kept of attempt {} of pack {}. It has begun {}, and of those that failed {}",
                  number, index, pack.attempts,
                  kept.empty() ? "none is kept" : fmt::format("these are kept: {}", fmt::join(kept, ", ")));
}

void follow_logs(Session& session, JobId job, std::int64_t index) {
  AttemptId followed;
  Shown output;
  Shown errors;
  for (;;) {
    const auto [state, attempt, new_output, new_errors] = session.get<LiveOutput>(
        fmt::format("{}/live?attempt={}&stdout={}&stderr={}&wait_ms={}", pack_route(job, index), followed,
                    output.bytes(), errors.bytes(), wait_ms));
    if (state > PackState::running) return print_rest(session, job, index, output, errors);
    if (!attempt) continue;
    if (std::exchange(followed, *attempt) != *attempt) {
      if (output.bytes() + errors.bytes() > 0) say("[pack {} has begun again]", index);
      output = errors = {};
    }
    output.add(new_output);
    errors.add(new_errors);
  }
}

struct LogsOptions {
  std::int64_t index = 0;
  bool follow = false;
  std::optional<int> attempt;
};

void print_logs(const Invocation& typed, const LogsOptions& options) {
  const auto [index, follows, attempt] = options;
  Session session(require_access(), {.later = follows ? Session::for_ever : Session::Patience().later},
                  typed.stop);
  if (follows) return follow_logs(session, typed.job, index);
  attempt ? print_attempt(session, typed.job, index, *attempt)
          : print_rest(session, typed.job, index, {}, {});
}

}  // namespace

void add_logs_command(const Subcommand& traygrid) {
  const Subcommand logs = traygrid.add_for_job(
      "logs", "Print a pack's stdout and stderr",
      {"traygrid logs 7 42", "traygrid logs 7 42 --follow", "traygrid logs 7 42 --attempt 1"});
  LogsOptions& options = logs.runs(print_logs);
  logs.option("index", &options.index, "INDEX", "The pack's index", {.required = true});
  logs.flag("-f,--follow", &options.follow, "Print them as they come, until the pack has ended");
  logs.option("--attempt", &options.attempt, "N", "Those of an earlier attempt that failed; the first is 1",
              {.excludes = "--follow"});
}

}  // namespace traygrid::cli
