#include "worker/agent/runners.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/json.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/runner/room.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;
using Clock = TaskQueue::Clock;

constexpr std::chrono::seconds idle_life{20};
constexpr std::chrono::minutes idle_life_between_rounds{30};
constexpr std::size_t spare_runners = 2;

// What an app has loaded is worth more than a few threads, and on a GPU they only feed the card.
bool can_stand_in(const runner::Seat& held, const runner::Seat& wanted) {
  return held.backend && held.backend == wanted.backend && held.ordinal == wanted.ordinal &&
         (!held.gpus.empty() || (held.threads <= wanted.threads && 4 * held.threads >= 3 * wanted.threads));
}

// It gets our environment, but not the invites that may stand there.
Child::Options options_for(const JobBrief& job) {
  return {.program = std::string(job.is_command() ? runner::command_program : runner::app_program),
          .arguments = {"--serve"},
          .environment = {{"TRAYGRID_WORKER_INVITE", ""}, {"TRAYGRID_INVITE", ""}}};
}

// A runner that cannot make its folders dies before it can say so.
std::string reason_for(const std::runtime_error& ending, const runner::Setup& setup) {
  try {
    const bool cramped = runner::is_for_lack_of_room(ending) || runner::is_disk_full(setup.sandbox.folder);
    return cramped ? std::string(runner::lack_of_room) : ending.what();
  } catch (const Error&) {
    return ending.what();
  }
}

void remove_scratch(const fs::path& folder) {
  try {
    empty_folder(folder);
    fs::remove(folder);
  } catch (const fs::filesystem_error& error) {
    log::warn("cannot clear a pack's files away: {}", error.what());
  }
}

}  // namespace

// A process, and a thread that does all the waiting for it. The public members belong to the agent's loop.
class Runners::Runner {
 public:
  Runner(Runners& owner, runner::Setup setup)
      : owner_(owner),
        setup_(std::move(setup)),
        thread_([this](const std::stop_token& stop) { live(stop); }) {}

  std::optional<AttemptId> attempt;
  Clock::time_point idle_since;

  const runner::Setup& setup() const { return setup_; }
  bool is_retired() const { return thread_.get_stop_token().stop_requested(); }
  bool is_idle() const { return !attempt && !is_retired(); }

  void run(const runner::Task& task) {
    attempt = task.lease.attempt;
    set_frozen(false);  // Its last pack may have ended just as it was to be frozen.
    const Limits limits{owner_.settings_.memory_bytes, owner_.settings_.disk_reserve_bytes};
    tasks_.post([this, task, limits] { converse(task, limits); });
  }

  void set_frozen(bool frozen) {
    if (frozen == frozen_) return;
    const std::scoped_lock lock(writing_);
    frozen_ = frozen;
    if (listening_) child_->write_line(frozen ? runner::freeze_line : runner::thaw_line);
  }

  void retire() {
    attempt.reset();
    thread_.request_stop();
  }

 private:
  void live(const std::stop_token& stop) {
    try {
      grants_.emplace(setup_);
      child_.emplace(options_for(setup_.job));
      const std::stop_callback release(stop, [this] { child_->release(); });
      introduce();
      watch_.emplace(setup_, child_->process_id(), owner_.memory_);
      while (!last_word_) {
        const TaskQueue::Task task = tasks_.take(stop);
        if (!task) break;
        task();
      }
    } catch (const std::runtime_error& error) {
      last_word_ = {.error = reason_for(error, setup_)};
    }
    {
      const std::scoped_lock lock(writing_);
      listening_ = false;
    }
    child_.reset();
    kill_strays();  // A runner that was killed leaves its pack to us.
    remove_scratch(setup_.sandbox.folder);
    owner_.loop_.post([this] {
      if (attempt) {
        last_word_->attempt = *attempt;
        owner_.finished_(*last_word_);
      }
      owner_.runners_.remove_if([this](const Runner& runner) { return &runner == this; });
    });
  }

  void introduce() {
    child_->write_line(to_json(setup_));
    const std::scoped_lock lock(writing_);
    listening_ = true;
    if (frozen_) child_->write_line(runner::freeze_line);
  }

  bool is_frozen() {
    const std::scoped_lock lock(writing_);
    return frozen_;
  }

  // Returns when the runner answers, or with the fate of a pack that has broken a limit.
  std::optional<Result> supervise(AttemptId running, const Limits& limits) {
    std::optional<Result> breach;
    while (!breach && !child_->await_output(watch_->time_to_next_look())) {
      if (is_frozen()) {
        watch_->look_away(running);
      } else {
        breach = watch_->look(running, limits);
      }
    }
    owner_.memory_.forget(running);
    return breach;
  }

  void converse(const runner::Task& task, const Limits& limits) {
    grants_->add(task.lease);
    {
      const std::scoped_lock lock(writing_);
      child_->write_line(to_json(task));
    }
    last_word_ = supervise(task.lease.attempt, limits);
    if (last_word_) return;
    const auto line = child_->read_line();
    if (!line) throw unavailable("the pack's runner {}", child_->finish());
    auto result = from_json<Result>(*line);
    result.attempt = task.lease.attempt;
    if (!is_retired()) take_results(setup_, result, task.result_folder);
    owner_.loop_.post([this, result = std::move(result)]() mutable {
      if (std::exchange(attempt, std::nullopt)) owner_.finished_(std::move(result));
      idle_since = Clock::now();
    });
  }

  Runners& owner_;
  const runner::Setup setup_;
  std::optional<BlobGrants> grants_;
  std::optional<Child> child_;
  std::optional<Watch> watch_;
  std::optional<Result> last_word_;  // Why it ends, unless it was retired.
  std::mutex writing_;               // The loop, too, writes to the child, once that is listening.
  bool listening_ = false;
  bool frozen_ = false;
  TaskQueue tasks_;
  std::jthread thread_;
};

Runners::Runners(const Settings& settings, TaskQueue& loop, Finished finished)
    : settings_(settings), loop_(loop), finished_(std::move(finished)) {
  adopt_orphans();
  remove_scratch(settings_.data / "scratch");
}

Runners::~Runners() {
  for (Runner& runner : runners_) runner.retire();
}

void Runners::start(const JobBrief& job, const runner::Seat& seat, const runner::Task& task) {
  find_or_start(job, seat).run(task);
}

void Runners::stop(AttemptId attempt) {
  for (Runner& runner : runners_) {
    if (runner.attempt == attempt) runner.retire();
  }
}

void Runners::set_frozen(AttemptId attempt, bool frozen) {
  for (Runner& runner : runners_) {
    if (runner.attempt == attempt) runner.set_frozen(frozen);
  }
}

void Runners::retire_idle() {
  for (Runner& runner : runners_) {
    const auto life = runner.setup().job.is_command() ? idle_life : idle_life_between_rounds;
    if (runner.is_idle() && Clock::now() - runner.idle_since > life) runner.retire();
  }
}

std::vector<JobId> Runners::awaited_jobs() const {
  std::vector<JobId> jobs;
  for (const Runner& runner : runners_) {
    if (runner.is_idle() && Clock::now() - runner.idle_since > idle_life)
      jobs.push_back(runner.setup().job.id);
  }
  return jobs;
}

void Runners::retire_idle_of(JobId job) {
  for (Runner& runner : runners_) {
    if (runner.is_idle() && runner.setup().job.id == job) runner.retire();
  }
}

// Idle runners hold memory, on the GPU too, so a new one displaces all but the latest few, and any on its
// cards.
Runners::Runner& Runners::find_or_start(const JobBrief& job, const runner::Seat& seat) {
  std::vector<Runner*> idle;
  for (Runner& runner : runners_) {
    if (!runner.is_idle()) continue;
    if (runner.setup().job.id == job.id && runner.setup().seat == seat) return runner;
    idle.push_back(&runner);
  }
  for (Runner* runner : idle) {
    if (runner->setup().job.id == job.id && can_stand_in(runner->setup().seat, seat)) return *runner;
  }
  std::ranges::sort(idle, {}, &Runner::idle_since);
  for (std::size_t i = 0; i < idle.size(); ++i) {
    const std::vector<std::string>& cards = idle[i]->setup().seat.gpus;
    if (i + spare_runners < idle.size() || std::ranges::find_first_of(cards, seat.gpus) != cards.end())
      idle[i]->retire();
  }
  const fs::path folder = fs::weakly_canonical(settings_.data) / "scratch" / std::to_string(++started_);
  return runners_.emplace_back(*this, setup_for(settings_, job, seat, folder));
}

}  // namespace traygrid::agent
