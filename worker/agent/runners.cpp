#include "worker/agent/runners.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "worker/agent/core/ports.hpp"
#include "worker/agent/runner_process.hpp"
#include "worker/runner/core/late_blobs.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/sandbox/cores.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;
using Clock = TaskQueue::Clock;

constexpr std::chrono::seconds idle_life{20};
constexpr std::chrono::minutes idle_life_between_rounds{30};
constexpr std::size_t idle_runners = 2;

// What an app has loaded is worth more than a few threads, and on a GPU they only feed the card.
bool can_stand_in(const runner::Seat& held, const runner::Seat& wanted) {
  return held.backend && held.backend == wanted.backend && held.ordinal == wanted.ordinal &&
         (!held.gpus.empty() || (held.threads <= wanted.threads && 4 * held.threads >= 3 * wanted.threads));
}

// A runner that cannot make its folders dies before it can say so.
std::string reason_for(const std::exception& ending, const std::string& folder) {
  try {
    const bool cramped = tells_of_full_disk(ending.what()) || runner::is_disk_full(folder);
    return cramped ? std::string(runner::lack_of_room) : ending.what();
  } catch (const Error&) {
    return ending.what();
  }
}

Checkpoints::Blobs folder_that_goes(const fs::path& folder) {
  return {new fs::path(folder), [](const fs::path* released) {
            const std::unique_ptr<const fs::path> owned(released);
            remove_scratch(*owned);
          }};
}

}  // namespace

// A process, and a thread that does all the waiting for it. The public members belong to the agent's loop.
class Runners::Runner {
 public:
  // The setup's job may be a stand-in, until `assign`.
  Runner(Runners& owner, runner::Setup setup)
      : owner_(owner),
        setup_(std::move(setup)),
        folder_(setup_.sandbox.folder),
        process_(runner::program_for(setup_.job), setup_.sandbox, owner.memory_),
        thread_([this](const std::stop_token& stop) { live(stop); }) {}

  std::optional<AttemptId> attempt;
  Clock::time_point idle_since = Clock::now();
  bool is_outdated = false;
  int round = 0;  // That of the last pack which it has computed.

  const runner::Setup& setup() const { return setup_; }
  bool is_retired() const { return thread_.get_stop_token().stop_requested(); }
  bool is_idle() const { return !attempt && !is_retired(); }
  bool is_spare() const { return is_idle() && setup_.job.id == JobId{}; }

  void retire_if_gone() {
    if (is_idle() && (process_.has_gone() || has_lost_folder())) retire();
  }

  void assign(runner::Setup setup, BlobCache::Hold software) {
    setup_ = std::move(setup);
    software_ = std::move(software);
    tasks_.post([this] { process_.introduce(setup_); });
  }

  // The pack's share may have more or fewer cores than the runner has threads.
  void run(const runner::Task& task, int cores) {
    attempt = task.lease.attempt;
    if (task.lease.rivals.empty()) round = task.lease.round;
    if (std::exchange(cores_given_, cores) != cores) claim_.reset();
    set_frozen(false);  // Its last pack may have ended just as it was to be frozen.
    const Limits limits{owner_.settings_.memory_bytes, owner_.settings_.disk_reserve_bytes};
    tasks_.post([this, task, limits] { converse(task, limits); });
  }

  void set_frozen(bool frozen) {
    if (frozen) claim_.reset();
    if (!frozen && !claim_) claim_cores();
    if (std::exchange(frozen_, frozen) != frozen) tell({.frozen = frozen});
  }

  // A claim outlasts its pack for a moment, so that the job's next one costs nothing.
  void review_cores() {
    if (!attempt) claim_.reset();
    if (claim_ && claim_->is_crowded()) claim_cores();
  }

  void tell(const runner::Order& order) { process_.tell(order); }

  void retire() {
    attempt.reset();
    claim_.reset();
    thread_.request_stop();
  }

 private:
  // The master's own worker has no owner to leave cores to.
  void claim_cores() {
    if (owner_.settings_.master_blobs) return;
    claim_.reset();
    std::vector<int> of_other_packs;
    for (Runner& other : owner_.runners_) {
      if (!other.attempt) other.claim_.reset();
      if (other.claim_) std::ranges::copy(other.cores_, std::back_inserter(of_other_packs));
    }
    claim_.emplace(cores_given_, cores_, of_other_packs);
    if (std::exchange(cores_, claim_->cores()) != claim_->cores()) process_.hold_to(cores_);
  }

  void live(const std::stop_token& stop) {
    try {
      const std::stop_callback release(stop, [this] { process_.release(); });
      process_.start();
      write_file(marker_, "");
      has_marker_ = true;
      while (!last_word_) {
        const TaskQueue::Task task = tasks_.take(stop);
        if (!task) break;
        task();
      }
    } catch (const std::exception& error) {
      last_word_ = {.error = reason_for(error, folder_)};
    }
    if (last_word_) last_word_->lost_blob = lost_blob_;
    if (has_lost_folder()) last_word_ = {.error = std::string(folders_removed)};
    process_.end();
    owner_.loop_.post([this] {
      claim_.reset();
      if (attempt) {
        last_word_->attempt = *attempt;
        owner_.hooks_.finished(*last_word_);
      }
      owner_.runners_.remove_if([this](const Runner& runner) { return &runner == this; });
    });
  }

  void converse(const runner::Task& task, const Limits& limits) {
    Result result = process_.run(task, limits, [&](runner::Word word) {
      word.wanted&& task.late_blobs ? deliver(*word.wanted) : pass_on(std::move(word));
    });
    if (has_lost_folder()) throw unavailable("{}", folders_removed);
    late_blobs_.clear();
    if (!is_retired()) take_results(setup_, blobs_of(result.products), task.result_folder);
    if (process_.is_spent()) {
      last_word_ = std::move(result);
      return;
    }
    owner_.loop_.post([this, result = std::move(result)]() mutable {
      if (std::exchange(attempt, std::nullopt)) owner_.hooks_.finished(std::move(result));
      idle_since = Clock::now();
      if (is_outdated) retire();
    });
  }

  // Whoever clears the runner's folder away, or its old files, takes the marker along with the pack's files.
  bool has_lost_folder() const {
    std::error_code absent;
    return has_marker_ && !fs::exists(marker_, absent);
  }

  void deliver(const Part& blob) {
    try {
      late_blobs_.push_back(owner_.hooks_.fetch(blob, thread_.get_stop_token()));
    } catch (const Error& error) {
      if (dynamic_cast<const BlobLost*>(&error) != nullptr) lost_blob_ = blob.sha256;
      throw unavailable("cannot fetch an input: {}", error.what());
    }
    if (late_blobs_.size() > runner::late_blobs_kept) late_blobs_.pop_front();
    tell({.delivery = blob});
  }

  void pass_on(runner::Word word) {
    Checkpoints::Blobs blobs;
    if (word.checkpoint) {
      blobs = folder_that_goes(fmt::format("{}-checkpoint-{}", folder_, ++checkpoints_));
      take_results(setup_, blobs_of(word.checkpoint->files), *blobs);
    }
    owner_.loop_.post([this, word = std::move(word), blobs] {
      if (word.printed && word.printed->attempt == attempt) owner_.hooks_.printed(*word.printed);
      if (word.checkpoint && word.checkpoint->attempt == attempt)
        owner_.hooks_.saved(*word.checkpoint, blobs);
    });
  }

  Runners& owner_;
  runner::Setup setup_;
  const std::string folder_;
  const fs::path marker_ = fs::path(folder_) / "in-use";
  std::atomic<bool> has_marker_ = false;
  std::string lost_blob_;
  BlobCache::Hold software_;
  std::list<BlobCache::Hold> late_blobs_;
  RunnerProcess process_;
  std::optional<Result> last_word_;  // Why it ends, unless it was retired.
  bool frozen_ = false;
  int cores_given_ = 0;
  std::optional<sandbox::CoreClaim> claim_;
  std::vector<int> cores_;  // Those that its process is held to.
  int checkpoints_ = 0;
  TaskQueue tasks_;
  std::jthread thread_;
};

Runners::Runners(const Settings& settings, TaskQueue& loop, Hooks hooks)
    : settings_(settings),
      scratch_(settings.pack_folder() / "scratch"),
      loop_(loop),
      hooks_(std::move(hooks)) {
  adopt_orphans();
  remove_scratch(scratch_);
}

Runners::~Runners() {
  for (Runner& runner : runners_) runner.retire();
}

void Runners::start(const JobBrief& job, const runner::Seat& seat, const Software& software,
                    const runner::Task& task) {
  // What an app keeps from pack to pack is for the rounds to come, and a check may go back to an earlier one.
  for (Runner& runner : runners_) {
    const bool is_ahead = task.lease.rivals.empty() && runner.round > task.lease.round;
    if (runner.is_idle() && runner.setup().job.id == job.id && is_ahead) runner.retire();
  }
  try {
    Runner* runner = find_idle(job, seat);
    if (runner == nullptr) runner = &take_new(job, seat, software);
    runner->run(task, seat.threads);
  } catch (const std::runtime_error& error) {
    const Result failure{.attempt = task.lease.attempt,
                         .error = fmt::format("cannot start a runner: {}", error.what())};
    unstarted_.insert(failure.attempt);
    loop_.post([this, failure] {
      if (unstarted_.erase(failure.attempt) > 0) hooks_.finished(failure);
    });
  }
}

void Runners::stop(AttemptId attempt) {
  unstarted_.erase(attempt);
  for (Runner& runner : runners_) {
    if (runner.attempt == attempt) runner.retire();
  }
}

void Runners::set_frozen(AttemptId attempt, bool frozen) {
  for (Runner& runner : runners_) {
    if (runner.attempt == attempt) runner.set_frozen(frozen);
  }
}

void Runners::tell(AttemptId attempt, const runner::Order& order) {
  for (Runner& runner : runners_) {
    if (runner.attempt == attempt) runner.tell(order);
  }
}

void Runners::retire_idle() {
  for (Runner& runner : runners_) {
    const auto life = execution_of(runner.setup().job).keeps_runner ? idle_life_between_rounds : idle_life;
    if (runner.is_idle() && Clock::now() - runner.idle_since > life) runner.retire();
  }
}

void Runners::review_cores() {
  for (Runner& runner : runners_) runner.review_cores();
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

void Runners::replace_all() {
  for (Runner& runner : runners_) {
    runner.is_outdated = true;
    if (runner.is_idle()) runner.retire();
  }
}

Runners::Runner* Runners::find_idle(const JobBrief& job, const runner::Seat& seat) {
  Runner* found = nullptr;
  for (Runner& runner : runners_) {
    if (runner.setup().job.id != job.id) continue;
    runner.retire_if_gone();
    if (!runner.is_idle()) continue;
    if (runner.setup().seat == seat) return &runner;
    if (found == nullptr && can_stand_in(runner.setup().seat, seat)) found = &runner;
  }
  return found;
}

// Idle runners hold memory, on the GPU too, so a new one displaces all but the latest few, and any on its
// cards.
void Runners::displace_idle(const runner::Seat& seat) {
  std::vector<Runner*> idle;
  for (Runner& runner : runners_) {
    if (runner.is_idle() && !runner.is_spare()) idle.push_back(&runner);
  }
  std::ranges::sort(idle, {}, &Runner::idle_since);
  for (std::size_t i = 0; i < idle.size(); ++i) {
    const std::vector<std::string>& cards = idle[i]->setup().seat.gpus;
    if (i + idle_runners < idle.size() || std::ranges::find_first_of(cards, seat.gpus) != cards.end())
      idle[i]->retire();
  }
}

// Starting a runner and building its sandbox take longer than all else that a short command needs. So whoever
// takes the spare one leaves another.
Runners::Runner& Runners::take_new(const JobBrief& job, const runner::Seat& seat, const Software& software) {
  displace_idle(seat);
  const auto setup_in = [&](const fs::path& folder) {
    return setup_for(settings_, job, seat, folder, software.folder);
  };
  // What an earlier run of the worker could not remove is passed over.
  const auto next_folder = [&] {
    std::error_code absent;
    while (fs::exists(scratch_ / std::to_string(++started_), absent)) {
    }
    return scratch_ / std::to_string(started_);
  };
  for (Runner& runner : runners_) runner.retire_if_gone();
  const auto spare = std::ranges::find_if(runners_, &Runner::is_spare);
  const bool fits =
      spare != runners_.end() && setup_in(spare->setup().sandbox.folder).sandbox == spare->setup().sandbox;
  const bool wants_spare =
      !execution_of(job).keeps_runner && !settings_.master_blobs && (fits || spare == runners_.end());

  Runner& runner = fits ? *spare : runners_.emplace_back(*this, setup_in(next_folder()));
  runner.assign(setup_in(runner.setup().sandbox.folder), software.hold);
  try {
    if (wants_spare)
      runners_.emplace_back(*this, setup_for(settings_, {{.app = job.app}}, {}, next_folder()));
  } catch (const std::system_error& error) {
    log::warn("cannot start a spare runner: {}", error.what());
  }
  return runner;
}

}  // namespace traygrid::agent
