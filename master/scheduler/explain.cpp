#include "master/scheduler/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/protocol/enum_names.hpp"
#include "common/text/quantities.hpp"
#include "master/scheduler/machines.hpp"
#include "master/scheduler/placement.hpp"
#include "master/scheduler/wall_time.hpp"

namespace traygrid::scheduler {
namespace {

constexpr std::size_t most_named = 5;

struct Survey {
  int serving = 0;
  Machines voters;                   // The machines of the serving workers.
  Machines later_voters;             // Those too that will serve when their owners let them.
  std::vector<std::string> doubles;  // Serving workers whose machine has another.
  std::set<std::string> unmet;
  std::vector<std::string> withheld;  // Workers that fit but do not serve, each with its reason.
  std::vector<std::string> cramped;   // Those, serving or resting, whose disks had no room for its last pack.
  int roomy = 0;                      // The other serving ones.
  std::set<JobId> rivals;             // The jobs that the serving workers are busy with.
};

std::string why_withheld(const Worker& worker, Time now, Detail detail) {
  const std::string& name = worker.offer.profile.name;
  if (worker.mode != Mode::enabled) return fmt::format("{} is {}", name, name_of(worker.mode));
  if (worker.withheld && detail == Detail::discreet) return fmt::format("{} is with its owner", name);
  if (worker.withheld)
    return fmt::format("{} is {} ({})", name, worker.withheld->paused ? "paused" : "in use",
                       worker.withheld->reason);
  if (worker.standing.complaint(now)) return fmt::format("{} is benched", name);
  return fmt::format("{} is reserved for job {}", name, worker.reserved_for.value());
}

// If the worker would leave too soon for the pack that is next.
std::optional<std::string> why_too_brief(const Book& book, const Worker& worker, const Job& job) {
  const bool only_again = !job.next_fresh() && !job.offered_again().empty();
  const Pack* pack = only_again ? &job.open_packs().at(*job.offered_again().begin()) : nullptr;
  const auto needed = lacking_time(book, worker, job, pack);
  if (!needed) return std::nullopt;
  return fmt::format("{} has {} left of its wall time where a pack needs {} to {}", worker.offer.profile.name,
                     format_duration(std::max(*worker.leaves_at - book.now(), Time{})),
                     format_duration(*needed), job.terms().checkpoint_interval ? "checkpoint" : "end");
}

std::set<JobId> jobs_running_on(const Book& book, WorkerId worker) {
  std::set<JobId> jobs;
  for (const AttemptId attempt : book.attempts_of(worker)) {
    if (book.attempt(attempt).is_running()) jobs.insert(book.attempt(attempt).pack.job);
  }
  return jobs;
}

void count_serving(Survey& survey, const Worker& worker) {
  ++survey.serving;
  survey.later_voters.add(worker);
  if (const Worker* other = survey.voters.add(worker))
    survey.doubles.push_back(
        fmt::format("{} is on the machine of {}", worker.offer.profile.name, other->offer.profile.name));
}

Survey survey_workers(const Scheduler& scheduler, const Job& job, Detail detail) {
  const Book& book = scheduler.book();
  Survey survey{.voters = Machines(job.terms().replicas), .later_voters = Machines(job.terms().replicas)};
  for (const auto& [id, worker] : scheduler.roster().all()) {
    if (!worker.online || worker.offer.planner) continue;
    const bool cramped = worker.standing.lacks_room(job.id());
    if (cramped) survey.cramped.push_back(worker.offer.profile.name);
    if (const auto need = unmet_need(job.terms(), worker.offer)) {
      survey.unmet.insert(*need);
    } else if (const auto brevity = why_too_brief(book, worker, job); brevity && job.offered() > 0) {
      survey.withheld.push_back(*brevity);
    } else if (!brevity && !Selection(book, scheduler.roster()).serves(worker, job)) {
      survey.withheld.push_back(why_withheld(worker, book.now(), detail));
      if (worker.withheld && worker.mode == Mode::enabled) survey.later_voters.add(worker);
    } else {
      count_serving(survey, worker);
      if (!cramped) ++survey.roomy;
      survey.rivals.merge(jobs_running_on(book, id));
    }
  }
  return survey;
}

std::string some_of(std::vector<std::string> names) {
  if (names.size() > most_named) {
    const std::string rest = fmt::format("and {} more", names.size() - most_named);
    names.resize(most_named);
    names.push_back(rest);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string name_rivals(const Book& book, const std::set<JobId>& rivals, const Job& own) {
  std::vector<std::string> names;
  for (const JobId id : rivals) {
    const int priority = book.job(id).terms().priority;
    const std::string rank = priority > own.terms().priority ? fmt::format(" (priority {})", priority) : "";
    names.push_back(id == own.id() ? "this job's other packs" : fmt::format("job {}{}", id, rank));
  }
  return some_of(names);
}

Explanation explain_lack_of_room(const Job& job, const Survey& survey) {
  std::vector<std::string> packs;
  for (const auto& [index, pack] : job.open_packs()) {
    if (!pack.no_room_on.empty()) packs.push_back(fmt::format("pack {}", index));
  }
  return {job.next_fresh().has_value() || job.counts().running > 0,
          fmt::format("{} found no room on the disk of {}, and will be tried again; free some room, or start "
                      "a worker that has more",
                      packs.empty() ? "its packs" : some_of(packs), some_of(survey.cramped))};
}

std::string explain_lack_of_voters(const Job& job, const Survey& survey) {
  std::string lack = fmt::format("its {} replicas need as many machines, and only {} can run it",
                                 job.terms().replicas, survey.voters.count());
  if (survey.doubles.empty()) return lack;
  return fmt::format(
      "{}: a machine has one vote, and {}. Start a worker on another machine, or ask for fewer replicas",
      lack, some_of(survey.doubles));
}

// Gives nothing unless the network holds the job back.
std::string explain_link(const Job& job, const Survey& survey) {
  constexpr Seconds least_time{1};
  const Pace& pace = job.pace;
  if (pace.moving > std::max(pace.computing, least_time)) {
    return fmt::format("; the network is the limit: moving its data takes {:.0f} % of its packs' time",
                       100 * (pace.moving / (pace.moving + pace.computing)));
  }
  const std::size_t used = job.shards.workers_dealt_to();
  if (used == 0 || std::cmp_greater_equal(used, survey.serving)) return "";
  return fmt::format(
      "; it uses {} of the {} workers, since the others would save less time than the network takes to move "
      "their data",
      used, survey.serving);
}

// Gives nothing unless the job's own limit or its owner's caps keep its packs back.
std::optional<Explanation> explain_limits(const Book& book, const Job& job) {
  const bool is_held_back =
      job.offered() > 0 ? book.packs_allowed(job) == 0 : job.counts().waiting > 0 && book.is_capped(job);
  if (!is_held_back || job.is_planners_turn()) return std::nullopt;
  const Terms& terms = job.terms();
  if (!book.is_capped(job))
    return Explanation{true, fmt::format("it may have only {} on workers at once (--max-running)",
                                         counted(terms.max_running.value(), "pack"))};
  const Account& account = book.account_of(job);
  const bool lacks_cores = account.packs_within_caps({.cpus = terms.needs.cpus}) == 0;
  const char* noun = lacks_cores ? "core" : "GPU";
  const int cap = (lacks_cores ? account.allotment.max_cores : account.allotment.max_gpus).value();
  const int needed = lacks_cores ? terms.needs.cpus.value_or(1) : terms.needs.gpus;
  const std::string limit = fmt::format("the admin has capped {} at {}", terms.owner, counted(cap, noun));
  if (needed > cap) return Explanation{false, fmt::format("{}, and one pack needs {}", limit, needed)};
  return Explanation{true, fmt::format("{}, and their packs hold {}", limit,
                                       lacks_cores ? account.held.cpus : account.held.gpus)};
}

// Gives nothing unless the job competes with other users' of its priority.
std::string explain_share(const Book& book, const std::set<JobId>& rivals, const Job& job) {
  const Terms& own = job.terms();
  const auto competes = [&](JobId id) {
    return book.job(id).terms().owner != own.owner && book.job(id).terms().priority == own.priority;
  };
  if (std::ranges::none_of(rivals, competes)) return "";
  const Account& account = book.account_of(job);
  const FairShares::Standing standing = book.shares().standing_of(own.owner);
  std::string text = fmt::format("; {} holds {}", own.owner, counted(standing.cores, "core"));
  if (standing.gpus > 0)
    text += fmt::format(" and {} (each counts as {} cores)", counted(standing.gpus, "GPU"), cores_per_gpu);
  text += fmt::format(", and has a fair share of {:g}", std::round(10 * standing.share_cores) / 10);
  if (account.allotment.weight != 1) text += fmt::format(", at a weight of {:g}", account.allotment.weight);
  if (account.weight != account.allotment.weight)
    text += fmt::format(", as a part of the group {}", account.allotment.group);
  constexpr double noticeable = 1.1;
  if (account.entitlement > account.weight * noticeable)
    text += ", raised for having used less than others lately";
  if (account.entitlement < account.weight / noticeable)
    text += ", lowered for having used more than others lately";
  return text;
}

Explanation explain_step(const Scheduler& scheduler, const Job& child, Detail detail) {
  const std::string step = fmt::format("its step {}, job {},", child.terms().app, child.id());
  if (child.record().state == JobState::running) return {true, step + " is running"};
  const Explanation own = explain(scheduler, child, detail);
  return {own.can_run, fmt::format("{} waits: {}", step, own.reason)};
}

}  // namespace

Explanation explain(const Scheduler& scheduler, const Job& job, Detail detail) {
  if (job.paused) return {true, fmt::format("it is paused; 'traygrid resume {}' lets it go on", job.id())};
  if (job.blocked_by)
    return {true, fmt::format("it comes after job {}, which has not ended", *job.blocked_by)};
  if (const auto child = job.terms().awaited_child)
    return explain_step(scheduler, scheduler.book().job(*child), detail);
  if (job.waits_for_input)
    return {true, "it waits for input, having done all that it can with what has come"};
  if (const auto& upstream = job.terms().upstream;
      !upstream.empty() && job.offered() == 0 && job.counts().waiting > 0) {
    std::vector<JobId> sources;
    std::ranges::transform(upstream, std::back_inserter(sources), &Upstream::job);
    return {true, fmt::format("its packs wait for those of job {}", fmt::join(sources, " and job "))};
  }
  if (const auto limits = explain_limits(scheduler.book(), job)) return *limits;
  if (scheduler.roster().machines() == 0)
    return {false, "no worker is connected; start one with 'traygrid-worker --join INVITE'"};

  const Survey survey = survey_workers(scheduler, job, detail);
  if (!survey.cramped.empty() && survey.roomy < job.terms().replicas)
    return explain_lack_of_room(job, survey);
  if (survey.serving == 0 && survey.withheld.empty()) {
    return {false, fmt::format("no connected worker has {}", fmt::join(survey.unmet, ", or else "))};
  }
  const bool can_run = survey.later_voters.suffice();
  if (survey.serving == 0)
    return {can_run, "the workers that could run it take no packs of it: " + some_of(survey.withheld)};
  if (!survey.voters.suffice()) return {can_run, explain_lack_of_voters(job, survey)};
  const bool plan_waits = job.is_planning() && !job.is_planners_turn() && job.offered() > 0;
  if (job.is_planning() && !plan_waits) return {true, fmt::format("round {} is being planned", job.round())};
  if (job.counts().waiting == 0 && !plan_waits)
    return {true, "nothing waits: all unfinished packs are running" + explain_link(job, survey)};
  if (survey.rivals.empty()) return {true, "its packs go out when a worker next calls"};
  return {true,
          fmt::format("the {} that can run it {} busy with {}{}{}", counted(survey.serving, "worker"),
                      survey.serving == 1 ? "is" : "are", name_rivals(scheduler.book(), survey.rivals, job),
                      explain_share(scheduler.book(), survey.rivals, job), explain_link(job, survey))};
}

WorkerStatus describe(const Scheduler& scheduler, const Worker& worker, Detail detail) {
  const Book& book = scheduler.book();
  const WorkerProfile& profile = worker.offer.profile;
  const Hardware& hardware = profile.hardware;
  WorkerStatus status{.id = worker.id,
                      .name = profile.name,
                      .cpus = hardware.cpus,
                      .memory_bytes = hardware.memory_bytes,
                      .gpus = hardware.gpus,
                      .version = profile.version,
                      .os = hardware.os,
                      .processor = hardware.processor,
                      .vector_instructions = hardware.vector_instructions,
                      .tags = profile.tags,
                      .paths = hardware.paths};
  std::ranges::copy_if(all_backends, std::back_inserter(status.backends), [&](Backend backend) {
    return std::ranges::any_of(
        hardware.paths, [&](const ComputePath& path) { return path.backend == backend && path.usable(); });
  });
  for (const AttemptId id : book.attempts_of(worker.id)) {
    if (book.attempt(id).is_running() || book.attempt(id).phase == Phase::uploading) ++status.running;
  }
  if (Selection(book, scheduler.roster()).reservation_of(worker) != nullptr)
    status.reserved_for = worker.reserved_for;
  status.sandbox = profile.sandbox;
  status.shares = profile.shares;
  status.reason = worker.standing.complaint(book.now(), detail == Detail::with_owners_reasons);

  status.state = status.running > 0 ? WorkerState::computing : WorkerState::ready;
  if (status.reason) status.state = WorkerState::benched;
  if (!status.reason) status.reason = scheduler.checks().dispute_of(worker.id);
  if (worker.withheld && worker.online) {
    status.state = worker.withheld->paused ? WorkerState::paused : WorkerState::in_use;
    if (detail == Detail::with_owners_reasons) status.reason = worker.withheld->reason;
  }
  if (worker.mode != Mode::enabled)
    status.state = worker.mode == Mode::draining ? WorkerState::draining : WorkerState::paused;
  if (!worker.online) status.state = WorkerState::offline;
  return status;
}

}  // namespace traygrid::scheduler
