#include "worker/runner/core/serve.hpp"

#include <iostream>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/disk.hpp"
#include "common/os/stop_signal.hpp"
#include "common/protocol/json.hpp"
#include "common/task_queue.hpp"
#include "worker/doctor/inside.hpp"
#include "worker/runner/core/freezer.hpp"
#include "worker/runner/core/late_blobs.hpp"
#include "worker/runner/core/process.hpp"
#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/process_limit.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::runner {
namespace {

Result attempt(const Setup& setup, const Task& task, const Compute& compute) {
  try {
    if (std::filesystem::exists(setup.result_folder())) empty_folder(setup.result_folder());
    if (!task.decoys) return compute(setup, task);
    write_line_to_parent(to_json(Word{.findings = doctor::try_from_inside(setup, *task.decoys)}));
    return {.outcome = Outcome::done};
  } catch (const std::exception& exception) {
    return failure_from(exception);
  }
}

void run_task(const Setup& setup, const Task& task, const Compute& compute, const Renew& renew) {
  const auto start = running_clock();
  expect_late_blobs(task.late_blobs);
  Result result = attempt(setup, task, compute);
  sandbox::close_blobs();
  result.attempt = task.lease.attempt;
  result.backend = setup.seat.backend;
  result.runtime = std::chrono::round<std::chrono::milliseconds>(running_clock() - start);
  const bool is_spent = renew && !renew(result);
  write_line_to_parent(to_json(Word{.result = std::move(result), .is_spent = is_spent}));
}

}  // namespace

Result failure_from(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  return {.outcome = error == nullptr || error->retry_can_help() ? Outcome::failed : Outcome::refused,
          .error = exception.what()};
}

void become_runner() {
  prepare_for_processes();
  on_stop_signal(exit_with_descendants);
  divert_stdout();
}

void try_sandbox() {
  std::string line;
  std::getline(std::cin, line);
  try {
    sandbox::enter(from_json<sandbox::Policy>(line), line);
    write_line_to_parent("");
  } catch (const std::runtime_error& error) {
    write_line_to_parent(error.what());
  }
  std::_Exit(0);  // Whatever else would run at exit may need files that are now out of reach.
}

// This thread only listens, and keeps its priority. So whatever a pack is doing, the runner notices at once
// that the agent has gone or has let it go, and takes all its descendants with it.
void serve(const std::vector<std::string>& arguments, const Compute& compute, const Renew& renew,
           const Attend& attend) {
  if (arguments != std::vector<std::string>{"--serve"})
    throw bad_input("this program is started by traygrid-worker, not by hand");
  std::ios::sync_with_stdio(false);
  std::string line;
  if (!std::getline(std::cin, line) || std::cin.eof()) exit_with_descendants();
  const auto policy = from_json<sandbox::Policy>(line);
  sandbox::leave_processes_to_worker();
  sandbox::enter(policy, line);
  sandbox::await_room_for_threads();
  become_runner();
  Setup setup;
  ThreadPool computer(1);
  write_line_to_parent(to_json(Word{}));
  while (std::getline(std::cin, line) && !std::cin.eof()) {
    auto order = from_json<Order>(line);
    if (order.setup) {
      setup = std::move(*order.setup);
      if (auto moved = sandbox::moved_scratch_folder()) setup.scratch_folder = moved->string();
      if (setup.idle_priority) computer.post(sandbox::lower_this_thread);
    }
    if (order.task)
      computer.post([&, task = std::move(*order.task)] { run_task(setup, task, compute, renew); });
    if (order.frozen) set_frozen(*order.frozen);
    if (order.delivery) note_delivery();
    if (attend && (order.inquiry || order.dismissal || order.halt)) attend(order);
  }
  exit_with_descendants();
}

}  // namespace traygrid::runner
