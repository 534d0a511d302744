#include "cli/follow.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cli/failures.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/base/text.hpp"
#include "common/program.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr int refresh_ms = 250;
constexpr int refreshes_between_reasons = 8;
constexpr std::size_t shown_error_bytes = 2000;
constexpr std::size_t shown_causes = 5;
constexpr std::size_t shown_error_lines = 10;
constexpr std::array<std::string_view, 3> moving_figures{"iteration", "residual", "resolution_angstroms"};

Explanation explanation_of(Session& session, JobId job, IfUnrunnable action) {
  auto why = session.get<Explanation>(job_route(job, "/why"));
  if (!why.can_run && action == IfUnrunnable::give_up)
    throw bad_input("this machine cannot run the job: {}", why.reason);
  return why;
}

std::string note_on(const JobStatus& job) {
  const PackCounts& packs = job.packs;
  std::string note = packs.running > 0 ? fmt::format("{} running", packs.running) : "";
  if (packs.running == 0 && job.state == JobState::running) note = "planning";
  if (job.state == JobState::paused) note = "paused";
  if (packs.failed > 0) note += fmt::format("{}{} failed", note.empty() ? "" : ", ", packs.failed);
  return note;
}

// Shows a job by its packs or, once its app says how many iterations it will take, by those.
class JobProgress {
 public:
  void show(const JobStatus& job, std::string note) {
    const auto iterations = count_of(job, "iterations");
    const bool is_another = std::exchange(job_, job.id) != job.id;
    if (is_another) first_figures_.clear();
    if (is_another || iterates_ != (iterations > 0)) {
      iterates_ = iterations > 0;
      bar_.emplace(job.parent ? fmt::format("job {} ({})", job.id, job.app) : fmt::format("job {}", job.id),
                   iterates_ ? Progress::Unit::iterations : Progress::Unit::packs);
    }
    bar_->set(iterates_ ? count_of(job, "iteration") : job.packs.done + job.packs.failed,
              iterates_ ? iterations : job.packs.total, std::move(note), news_of(job));
  }

 private:
  static std::int64_t count_of(const JobStatus& job, const std::string& figure) {
    const auto found = job.figures.find(figure);
    return found == job.figures.end() ? 0 : static_cast<std::int64_t>(std::clamp(found->second, 0.0, 1e9));
  }

  // The figures that are known to move, and any other once it has.
  std::string news_of(const JobStatus& job) {
    std::string news;
    for (const auto& [name, value] : job.figures) {
      const bool has_moved = first_figures_.try_emplace(name, value).first->second != value;
      if (iterates_ && (name == "iteration" || name == "iterations")) continue;
      if (has_moved || (job.feed && name == "views") || std::ranges::count(moving_figures, name) > 0)
        news += fmt::format("{}{} {:.4g}", news.empty() ? "" : ", ", name, value);
    }
    return news;
  }

  JobId job_;
  std::optional<Progress> bar_;
  bool iterates_ = false;
  std::map<std::string, double> first_figures_;
};

void show_last_lines(Session& session, const std::vector<Part>& parts) {
  std::string text;
  try {
    for (const Part& part : parts) text += session.get_part(part);
  } catch (const BlobLost& lost) {
    return say("  its stderr is lost: {}", lost.what());
  }
  const auto lines = split_list(text.substr(text.size() - std::min(text.size(), shown_error_bytes)), '\n');
  for (std::size_t i = lines.size() - std::min(lines.size(), shown_error_lines); i < lines.size(); ++i)
    say("  | {}", lines[i]);
}

void show_first_failure(Session& session, const JobStatus& job) {
  const auto failed =
      session.get<Page<PackDetail>>(job_route(job.id, "/packs?state=failed&details=true&limit=1")).items;
  if (failed.empty() || !failed.front().error) return say("  {}", job.error.value_or(""));
  const PackDetail& pack = failed.front();
  say("  pack {} on {}, after {}: {}", pack.index, pack.worker.value_or("?"),
      counted(pack.attempts, "attempt"), *pack.error);
  if (pack.products) show_last_lines(session, pack.products->stderr_parts);
}

void show_causes(Session& session, const JobStatus& job) {
  const std::vector<Cause> causes = causes_of(session, job);
  for (const Cause& cause : std::span(causes).first(std::min(causes.size(), shown_causes)))
    say("  {}", cause.text());
  if (causes.size() > shown_causes) say("  'traygrid show {}' lists more causes", job.id);
}

}  // namespace

void check_runnable(Session& session, JobId job, IfUnrunnable action) {
  if (const Explanation why = explanation_of(session, job, action); !why.can_run)
    say("warning: job {} must wait: {}", job, why.reason);
}

JobStatus follow(Session& session, JobId job, IfUnrunnable action, const std::function<void()>& watchdog) {
  JobProgress progress;
  std::string reason;
  for (int idle_refreshes = 0;;) {
    auto status = session.get<JobStatus>(job_route(job, fmt::format("?wait_ms={}", refresh_ms)));
    if (has_ended(status.state)) return status;
    watchdog();
    if (status.awaited_child) status = session.get<JobStatus>(job_route(*status.awaited_child));
    if (has_ended(status.state)) continue;
    idle_refreshes = status.state == JobState::waiting ? idle_refreshes + 1 : 0;
    if (idle_refreshes % refreshes_between_reasons == 2)
      reason = "waiting: " + explanation_of(session, status.id, action).reason;
    progress.show(status, idle_refreshes >= 2 ? reason : note_on(status));
  }
}

int report_ending(Session& session, const JobStatus& job) {
  const PackCounts& packs = job.packs;
  for (const std::string& warning : job.warnings) say("warning: {}", warning);
  if (job.state == JobState::done) {
    std::string figures;
    for (const auto& [name, value] : job.figures) figures += fmt::format(", {} {:.6g}", name, value);
    say("Job {} is done: {}{}", job.id,
        job.children.empty() ? counted(packs.done, "pack") : counted(std::ssize(job.children), "step"),
        figures);
    return exit_status::done;
  }
  if (job.state == JobState::cancelled && job.awaited_child) {
    say("Job {} was cancelled, and so was its step, job {}", job.id, *job.awaited_child);
  } else if (job.state == JobState::cancelled) {
    say("Job {} was cancelled, with {} of {} done", job.id, packs.done, counted(packs.total, "pack"));
  } else {
    say("Job {} failed{}", job.id,
        packs.failed > 0 ? fmt::format(" in {} of {}", packs.failed, counted(packs.total, "pack")) : "");
    if (packs.failed > 1) show_causes(session, job);
    show_first_failure(session, job);
  }
  return exit_status::failed;
}

}  // namespace traygrid::cli
