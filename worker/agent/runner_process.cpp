#include "worker/agent/runner_process.hpp"

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/entries.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::agent {

namespace fs = std::filesystem;

RunnerProcess::RunnerProcess(std::string_view program, sandbox::Policy policy, MemoryTally& memory)
    : program_(program), policy_(std::move(policy)), memory_(memory) {}

// It gets our environment, but not the invites that may stand there.
void RunnerProcess::start() {
  grants_.emplace(policy_);
  child_.emplace(Child::Options{.program = program_,
                                .arguments = {"--serve"},
                                .environment = {{"TRAYGRID_WORKER_INVITE", ""}, {"TRAYGRID_INVITE", ""}}});
  enclosure_.emplace(child_->process_id());
  {
    const std::scoped_lock lock(releasing_);
    releasable_ = &*child_;
    if (released_) child_->release();
  }
  const std::scoped_lock lock(writing_);
  child_->write_line(to_json(policy_));
  for (const std::string& line : std::exchange(unsaid_, {})) child_->write_line(line);
  listening_ = true;
}

void RunnerProcess::introduce(const runner::Setup& setup) {
  grants_->add(blobs_of(setup.job.inputs));
  runs_plugin_ = plugin::has_plugin(setup.job);
  watch_.emplace(setup, *enclosure_, memory_);
  tell({.setup = setup});
}

Result RunnerProcess::run(const runner::Task& task, const Limits& limits,
                          const std::function<void(runner::Word)>& meanwhile) {
  const AttemptId attempt = task.lease.attempt;
  const auto forget = [attempt](MemoryTally* tally) { tally->forget(attempt); };
  const std::unique_ptr<MemoryTally, decltype(forget)> tallied(&memory_, forget);
  grants_->add(task.lease);
  watch_->begin(limits);
  tell({.task = task});
  std::optional<Result> result;
  while (!result) {
    if (child_->await_output(watch_->time_to_next_look())) {
      const auto line = child_->read_line();
      if (!line) break;
      auto word = from_json<runner::Word>(*line);
      result = std::move(word.result);
      if (!result && meanwhile) meanwhile(std::move(word));
    }
    if (result || watch_->time_to_next_look().count() > 0) continue;
    if (is_frozen()) {
      watch_->look_away(attempt);
    } else if (result = watch_->look(attempt, limits); result) {
      end();
    }
  }
  if (!result) {
    Result ending{.error =
                      fmt::format("{} runner {}", runs_plugin_ ? "the plug-in crashed: its" : "the pack's",
                                  child_->finish())};
    watch_->explain(ending, limits);
    throw unavailable("{}", ending.error);
  }
  if (!ended_) watch_->explain(*result, limits);
  result->attempt = attempt;
  return std::move(*result);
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
  remove_scratch(policy_.folder);
}

void RunnerProcess::tell(const runner::Order& order) {
  const std::string line = to_json(order);
  const std::scoped_lock lock(writing_);
  frozen_ = order.frozen.value_or(frozen_);
  listening_ ? child_->write_line(line) : unsaid_.push_back(line);
}

void RunnerProcess::release() {
  const std::scoped_lock lock(releasing_);
  released_ = true;
  if (releasable_ != nullptr) releasable_->release();
}

bool RunnerProcess::is_frozen() {
  const std::scoped_lock lock(writing_);
  return frozen_;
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
