// The commands that steer workers, and show one of them to an admin.

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/find_named.hpp"
#include "cli/terminal/output.hpp"
#include "common/program.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

WorkerId find_worker(Session& session, const std::string& word) {
  const auto workers = find_named<WorkerStatus>(session, "workers", word);
  if (workers.size() > 1)
    throw bad_input("{} workers are named '{}'; give the number from 'traygrid workers'", workers.size(),
                    word);
  return workers.front().id;
}

void say_outcome(const WorkerStatus& worker, WorkerAction action) {
  std::string news = "is " + name_of(worker.state);
  if (worker.state == WorkerState::offline) news += ", and the order holds when it is back";
  if (worker.reserved_for) news += fmt::format(", and reserved for job {}", *worker.reserved_for);
  if (action == WorkerAction::revoke) news = "is revoked, and so are any clones of it";
  if (action == WorkerAction::wake)
    news = worker.state == WorkerState::offline ? "gets a wake-up packet within seconds" : "is awake already";
  say("Worker {} ({}) {}", worker.id, worker.name, news);
}

int steer_tagged(Session& session, const TagOrder& order, bool json) {
  const auto outcomes = session.post<Page<OrderOutcome>>("/worker-orders", order).items;
  for (const auto& [worker, refusal] : outcomes)
    refusal ? say_line(*refusal) : say_outcome(worker, order.action.value());
  if (json) print(to_json(outcomes, json::Layout::indented) + '\n');
  const auto is_refused = [](const OrderOutcome& outcome) { return outcome.refusal.has_value(); };
  return std::ranges::any_of(outcomes, is_refused) ? exit_status::failed : exit_status::done;
}

}  // namespace

int command::worker(const Invocation& typed) {
  const auto action = enum_named<WorkerAction>(typed.worker_action);
  std::string name = typed.name;
  std::optional<JobId> job;
  if (action == WorkerAction::reserve) {
    // After --tag, the only word is the job's number.
    const auto number =
        typed.tag && typed.job == JobId() ? parse_integer(std::exchange(name, "")) : typed.job.value;
    if (number.value_or(0) == 0)
      throw bad_input("give the job's number, as in 'traygrid worker reserve bench-3 7'");
    job = JobId{*number};
  }
  if (name.empty() != typed.tag.has_value())
    throw bad_input("give either a worker's name or number, or --tag TAG for all that have a tag");

  Session session = connect(typed);
  if (typed.tag) return steer_tagged(session, {action, *typed.tag, job}, typed.json);
  const std::string target = fmt::format("/workers/{}/{}", find_worker(session, name), typed.worker_action);
  if (!action) {
    list_worker_log(session, target, format_of(typed));
    return exit_status::done;
  }
  const std::string body = job ? to_json(Reservation{*job}) : "";
  const auto worker =
      from_json<WorkerStatus>(session.call({.method = "POST", .target = target, .body = body}));
  say_outcome(worker, *action);
  if (typed.json) print(to_json(worker, json::Layout::indented) + '\n');
  return exit_status::done;
}

}  // namespace traygrid::cli
