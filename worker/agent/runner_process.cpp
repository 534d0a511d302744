#include "worker/agent/runner_process.hpp"

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/entries.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/json.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/sandbox/account.hpp"
#include "worker/sandbox/private_files.hpp"
#include "worker/sandbox/shortcut.hpp"

namespace traygrid::agent {

namespace fs = std::filesystem;

RunnerProcess::RunnerProcess(std::string_view program, sandbox::Policy policy, MemoryTally& memory)
    : program_(program), policy_(std::move(policy)), memory_(memory) {}

// It gets our environment, but not the invites that may stand there.
void RunnerProcess::start() {
  grants_.emplace(policy_);
  if (program_ == runner::command_program) shortcut_ = sandbox::make_shortcut(policy_);
  child_.emplace(Child::Options{.program = program_,
                                .arguments = {"--serve"},
                                .environment = {{"TRAYGRID_WORKER_INVITE", ""}, {"TRAYGRID_INVITE", ""}}});
  enclosure_.emplace(child_->process_id());
  {
    const std::scoped_lock lock(releasing_);
    releasable_ = &*child_;
    if (released_) child_->release();
  }
  if (policy_.method != sandbox::Method::off && !sandbox::packs_change_account())
    policy_.private_files = sandbox::private_system_files();
  {
    const std::scoped_lock lock(writing_);
    child_->write_line(to_json(policy_));
    for (const std::string& line : std::exchange(unsaid_, {})) child_->write_line(line);
    listening_ = true;
  }
  // Until it says so, it forks and starts threads, which could slip past a move to its cores. If it has ended
  // instead, its first task finds that out.
  child_->read_line();
  const std::scoped_lock lock(releasing_);
  is_ready_ = true;
}

void RunnerProcess::introduce(const runner::Setup& setup) {
  grants_->add(blobs_of(setup.job.inputs));
  runs_plugin_ = execution_of(setup.job).loads_plugin;
  watch_.emplace(setup, *enclosure_, memory_);
  runner::Order order{.setup = setup};
  order.setup->shortcut = shortcut_.string();
  tell(order);
}

Result RunnerProcess::run(const runner::Task& task, const Limits& limits,
                          const std::function<void(runner::Word)>& meanwhile) {
  const AttemptId attempt = task.lease.attempt;
  const auto forget = [attempt](MemoryTally* tally) { tally->forget(attempt); };
  const std::unique_ptr<MemoryTally, decltype(forget)> tallied(&memory_, forget);
  grants_->add(task.lease);
  watch_->begin(limits);
  move_to_cores();
  tell({.task = task});
  std::optional<Result> result;
  while (!result) {
    if (child_->await_output(watch_->time_to_next_look())) {
      const auto line = child_->read_line();
      if (!line) break;
      auto word = from_json<runner::Word>(*line);
      result = std::move(word.result);
      spent_ = word.is_spent;
      if (!result && meanwhile) meanwhile(std::move(word));
    }
    if (result || watch_->time_to_next_look().count() > 0) continue;
    move_to_cores();
    if (frozen_) {
      watch_->look_away(attempt);
    } else if (auto breach = watch_->look(attempt, limits)) {
      return halt(std::move(*breach));
    }
  }
  if (!result) {
    Result failure{.error = ending()};
    watch_->explain(failure, limits);
    throw unavailable("{}", failure.error);
  }
  watch_->explain(*result, limits);
  result->attempt = attempt;
  return std::move(*result);
}

// A command's runner is given a moment to hand over what the pack printed. It stops the program at once, but
// may itself be copying files, so the moment is shorter when the disk is the reason.
Result RunnerProcess::halt(Result breach) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  spent_ = true;
  if (program_ != runner::command_program || breach.outcome != Outcome::failed) return breach;
  tell({.halt = runner::Halt{breach.attempt, breach.error}});
  const auto deadline = Clock::now() + (breach.error == runner::lack_of_room ? 1s : 10s);
  while (const auto line = child_->read_line(
             std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now())))) {
    auto result = from_json<runner::Word>(*line).result;
    if (!result) continue;
    breach.runtime = result->runtime;
    breach.peak_memory_bytes = result->peak_memory_bytes;
    breach.cpu_time = result->cpu_time;
    breach.products = {std::move(result->products.stdout_parts), std::move(result->products.stderr_parts)};
    break;
  }
  return breach;
}

// A runner exits with status 0 when it is asked to end.
std::string RunnerProcess::ending() {
  const std::string how = child_->finish();
  if (runs_plugin_) return "the plug-in crashed: its runner " + how;
  return "the pack's runner " + (how == "exited with status 0" ? "was ended by a signal" : how);
}

bool RunnerProcess::has_gone() {
  const std::scoped_lock lock(releasing_);
  std::error_code absent;
  return is_ready_ && releasable_ != nullptr &&
         (releasable_->await_output({}) ||
          !fs::exists(shortcut_.empty() ? policy_.scratch_folder() : shortcut_, absent));
}

void RunnerProcess::end() {
  if (std::exchange(ended_, true)) return;
  release();
  {
    const std::scoped_lock lock(writing_, releasing_);
    listening_ = false;
    releasable_ = nullptr;
  }
  child_.reset();
  enclosure_.reset();
  grants_.reset();  // Windows keeps a folder for as long as a file in it is open.
  std::error_code absent;
  if (!shortcut_.empty()) fs::remove(shortcut_, absent);
  remove_scratch(policy_.folder);
}

void RunnerProcess::tell(const runner::Order& order) {
  const std::string line = to_json(order);
  const std::scoped_lock lock(writing_);
  if (order.frozen) frozen_ = *order.frozen;
  listening_ ? child_->write_line(line) : unsaid_.push_back(line);
}

void RunnerProcess::release() {
  const std::scoped_lock lock(releasing_);
  released_ = true;
  if (releasable_ != nullptr) releasable_->release();
}

void RunnerProcess::hold_to(std::vector<int> cores) {
  const std::scoped_lock lock(releasing_);
  new_cores_ = std::move(cores);
}

void RunnerProcess::move_to_cores() {
  std::unique_lock lock(releasing_);
  const std::vector<int> cores = std::exchange(new_cores_, {});
  lock.unlock();
  if (!cores.empty()) enclosure_->hold_to(cores);
}

void remove_scratch(const fs::path& folder) {
  try {
    empty_folder(folder);
    remove_entry(folder);
  } catch (const fs::filesystem_error& error) {
    log::warn("cannot clear a pack's files away: {}", error.what());
  }
}

}  // namespace traygrid::agent
