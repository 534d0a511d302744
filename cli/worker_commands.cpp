// The commands that steer workers, and show one of them to an admin.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/find_named.hpp"
#include "cli/listings.hpp"
#include "common/program.hpp"
#include "common/protocol/admin.hpp"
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
  if (json) print_json(outcomes);
  const auto is_refused = [](const OrderOutcome& outcome) { return outcome.refusal.has_value(); };
  return std::ranges::any_of(outcomes, is_refused) ? exit_status::failed : exit_status::done;
}

Cells log_row(const LogLine& line) {
  return {fmt::format("{:%F %T} UTC", fmt::gmtime(static_cast<std::time_t>(line.at_ms / 1000))),
          line.warning ? "warning" : "info", line.text};
}

struct WorkerOptions {
  std::string action;
  std::string name;
  std::optional<std::string> tag;
};

int steer_worker(const Invocation& typed, WorkerOptions options) {
  auto& [action_name, name, tag] = options;
  const auto action = enum_named<WorkerAction>(action_name);
  std::optional<JobId> job;
  if (action == WorkerAction::reserve) {
    // After --tag, the only word is the job's number.
    const auto number =
        tag && typed.job == JobId() ? parse_integer(std::exchange(name, "")) : typed.job.value;
    if (number.value_or(0) == 0)
      throw bad_input("give the job's number, as in 'traygrid worker reserve bench-3 7'");
    job = JobId{*number};
  }
  if (name.empty() != tag.has_value())
    throw bad_input("give either a worker's name or number, or --tag TAG for all that have a tag");

  Session session = connect(typed);
  if (tag) return steer_tagged(session, {action, *tag, job}, typed.json);
  const std::string target = fmt::format("/workers/{}/{}", find_worker(session, name), action_name);
  if (!action) {
    print_listing<LogLine>(session, {target, {"TIME", "LEVEL", "MESSAGE"}, log_row, "It has sent no log yet"},
                           typed.json);
    return exit_status::done;
  }
  const auto worker =
      job ? session.post<WorkerStatus>(target, Reservation{*job}) : session.post<WorkerStatus>(target);
  say_outcome(worker, *action);
  if (typed.json) print_json(worker);
  return exit_status::done;
}

}  // namespace

void add_worker_commands(const Subcommand& traygrid) {
  const Subcommand worker =
      traygrid.add_group("worker", "Steer the lab's machines (admins only)",
                         {"traygrid worker drain bench-3", "traygrid worker wake --tag room-12"});
  worker.takes_json();
  const auto add = [&](const std::string& action, const char* help, const char* example = "bench-3") {
    Subcommand form = worker.add_form(action, help, {fmt::format("traygrid worker {} {}", action, example)});
    WorkerOptions& options = form.runs(steer_worker) = {action};
    form.option("worker", &options.name, "WORKER", "Its name or number", {.required = action == "log"});
    if (action != "log") form.option("--tag", &options.tag, "TAG", "Do it to all workers with this tag");
    return form;
  };
  add("drain", "Let it finish its packs, and give it no more");
  add("disable", "Take its packs away now, and give it no more");
  add("enable", "Give it packs again, also if it is benched");
  add("reserve", "Give it the packs of one job only, until that ends", "bench-3 7")
      .option("job", &traygrid.typed.job.value, "JOB", "The job's number");
  add("release", "End its reservation");
  add("revoke", "Take it off the grid, and make its credential useless");
  add("wake", "Have a neighbour send it a Wake-on-LAN packet, if its owner allows that", "--tag room-12");
  add("log", "Show the end of its log, also once it has gone");
}

}  // namespace traygrid::cli
