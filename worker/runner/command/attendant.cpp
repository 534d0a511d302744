#include "worker/runner/command/attendant.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/command/checkpoint_files.hpp"
#include "worker/runner/command/collect.hpp"
#include "worker/runner/command/saved_streams.hpp"
#include "worker/runner/core/freezer.hpp"
#include "worker/runner/core/result_writer.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::runner {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// A checkpoint that is due waits this many looks for the files to rest, in case more of them are to follow.
constexpr int looks_for_rest = 4;
constexpr milliseconds time_between_tries = 10ms;
constexpr milliseconds time_between_writes = 250ms;
constexpr milliseconds least_patience = 2s;

std::mutex mutex;
std::optional<Inquiry> inquiry;
std::optional<Dismissal> dismissal;
std::optional<Halt> halt;
std::atomic<bool> was_told_to_halt = false;

template <typename Request>
std::optional<Request> take(std::optional<Request>& pending, AttemptId attempt) {
  const std::scoped_lock lock(mutex);
  return pending && pending->attempt == attempt ? std::exchange(pending, std::nullopt) : std::nullopt;
}

milliseconds time_until(Clock::time_point end) {
  return std::max(std::chrono::ceil<milliseconds>(end - Clock::now()), 0ms);
}

class Attendant {
 public:
  Attendant(const Setup& setup, AttemptId attempt, const Process& process, std::vector<std::string> patterns,
            Streams& streams)
      : setup_(setup),
        attempt_(attempt),
        process_(process),
        patterns_(std::move(patterns)),
        streams_(streams) {}

  Attendance attend(std::optional<Run>& program) {
    if (take(dismissal, attempt_)) return {};
    look();
    first_state_ = saved_state_ = files_.state();
    Run& run = program ? *program : program.emplace(process_, streams_);
    if (process_.takes_turns) run.begin_turn();
    while (!run.await_end(streams_.output.is_stalled() ? time_between_writes : time_until(next_look_))) {
      if (const auto asked = take(inquiry, attempt_)) tell_printed(*asked);
      if (auto reason = reason_to_halt()) return {halted(run, std::move(*reason))};
      if (const auto told = take(dismissal, attempt_)) return dismiss(run, told->grace);
      if (Clock::now() < next_look_) continue;
      look();
      try {
        is_due() ? save_meanwhile(run) : warn_if_overdue();
      } catch (const TooManyFiles& error) {
        return {halted(run, fmt::format("cannot save a checkpoint: {}", error.what()))};
      }
    }
    return {run.awaits_turn() ? Ending{} : run.finish()};
  }

 private:
  std::optional<std::string> reason_to_halt() {
    if (const auto told = take(halt, attempt_)) return told->reason;
    if (streams_.output.has_overflowed()) return std::string(too_much_stdout);
    if (has_waited_enough_for_room()) return std::string(lack_of_room);
    return std::nullopt;
  }

  static Ending halted(Run& run, std::string reason) {
    return {.failure = std::move(reason), .was_halted = true, .usage = run.finish().usage};
  }

  // While the disk is full, nobody reads the program's stdout, so it waits too. That goes on for as long as
  // it had run, which is what it would cost to run it again.
  bool has_waited_enough_for_room() {
    if (!streams_.output.is_stalled() || try_to_fit([&] { streams_.output.write_out(); })) {
      gives_up_at_.reset();
      return false;
    }
    if (!gives_up_at_) {
      log::warn("{}; a pack waits for room", lack_of_room);
      gives_up_at_ = Clock::now() + std::max<Clock::duration>(running_clock() - begun_, least_wait_for_room);
    }
    return Clock::now() >= *gives_up_at_;
  }

  milliseconds time_between_looks() const {
    if (patterns_.empty()) return 1h;
    return std::min<milliseconds>(setup_.job.checkpoint_interval / (2 * looks_for_rest), 1s);
  }

  // The program may remove a folder under our eyes. Then its files look like none, until the next look.
  void look() {
    next_look_ = Clock::now() + time_between_looks();
    if (patterns_.empty()) return;
    Matches matches;
    obstacle_.clear();
    are_too_many_ = false;
    try {
      for (const std::string& pattern : patterns_) find_matches(process_.folder, pattern, matches);
    } catch (const std::runtime_error& error) {
      matches = {};
      obstacle_ = error.what();
      are_too_many_ = dynamic_cast<const TooManyFiles*>(&error) != nullptr;
    }
    empty_folders_.clear();
    std::ranges::copy_if(matches.names, std::inserter(empty_folders_, empty_folders_.end()),
                         [](const std::string& name) { return name.ends_with('/'); });
    for (const std::string& name : empty_folders_) matches.names.erase(name);
    files_.look(process_.folder, matches.names, files_being_written(process_.folder, matches.names));
  }

  bool is_due() const {
    const auto wait = files_.are_at_rest() ? looks_for_rest * time_between_looks() : 0ms;
    return Clock::now() + wait >= saved_at_ + setup_.job.checkpoint_interval &&
           files_.state() != saved_state_ && files_.are_whole();
  }

  // Once, in the pack's own stderr, for a checkpoint that never comes would otherwise cost days unnoticed.
  // Files that are too many may be there only for a moment, so they count when a save is due.
  void warn_if_overdue() {
    if (are_too_many_ && Clock::now() >= saved_at_ + setup_.job.checkpoint_interval)
      throw TooManyFiles(bad_input("{}", obstacle_));
    const auto patience = std::max<milliseconds>(2 * setup_.job.checkpoint_interval, least_patience);
    if (has_warned_ || patterns_.empty() || files_.are_whole() || Clock::now() < saved_at_ + patience) return;
    has_warned_ = true;
    const auto open = files_.half_written();
    std::string reason = obstacle_.empty() ? "no file matches --checkpoint" : obstacle_;
    if (open) reason = *open + " is open for writing";
    streams_.errors.append(fmt::format("traygrid: no checkpoint has been saved for {}: {}\n",
                                       format_duration(patience), reason));
  }

  // As of the last look, while the program is still or gone. Nothing is better than a doubtful checkpoint.
  std::vector<File> copy_files(Run& run) {
    try {
      if (!files_.are_whole() || is_disk_full(setup_.scratch_folder)) return {};
      ResultWriter writer(setup_.result_folder());
      std::set<std::string> names = files_.names();
      names.insert(empty_folders_.begin(), empty_folders_.end());
      std::vector<File> own = collect_files(process_.folder, names, writer);
      run.take_in_rest();
      std::vector<File> files = save_streams(streams_, writer);
      std::ranges::move(own, std::back_inserter(files));
      return files;
    } catch (const TooManyFiles&) {
      throw;
    } catch (const std::runtime_error& error) {
      log::warn("a checkpoint of job {} is not saved: {}", setup_.job.id, error.what());
      if (!std::exchange(has_warned_, true))
        streams_.errors.append(fmt::format("traygrid: a checkpoint is not saved: {}\n", error.what()));
      return {};
    }
  }

  // A write that was under way at the freeze still ends, so the files are looked at again.
  void save_meanwhile(Run& run) {
    const Stillness stillness;
    look();
    if (!files_.are_whole()) return;
    saved_at_ = Clock::now();
    const std::string state = files_.state();
    std::vector<File> saved = copy_files(run);
    look();
    if (saved.empty() || !files_.are_whole() || (files_.state() != state && !files_.are_at_rest())) return;
    saved_state_ = state;
    write_line_to_parent(
        to_json(Word{.checkpoint = Checkpoint{attempt_, std::move(saved),
                                              std::chrono::floor<milliseconds>(running_clock() - begun_)}}));
  }

  // At a moment when it is writing none of its files, if one comes in time.
  void ask_to_end(Run& run, Clock::time_point latest) {
    for (CheckpointFiles before = files_;; files_ = before) {
      {
        const Stillness stillness;
        look();
        if (!files_.are_being_written() || Clock::now() >= latest) {
          files_.note_signal();
          return ask_descendants_to_end();
        }
      }
      run.await_last_process(time_between_tries);
    }
  }

  // Its first process may be a shell, which ends at once while its child still saves. What was saved last is
  // sent again, for it may not have arrived.
  Attendance dismiss(Run& run, milliseconds grace) {
    const auto deadline = Clock::now() + grace;
    ask_to_end(run, Clock::now() + grace / 3);
    while (!run.await_last_process(time_until(deadline)) && Clock::now() < deadline) {
    }
    const Stillness stillness;
    look();
    if (run.finish().crashed || files_.state() == first_state_ || streams_.output.has_overflowed()) return {};
    return {.checkpoint = copy_files(run)};
  }

  void tell_printed(const Inquiry& asked) const {
    const Printed printed{attempt_, streams_.output.recent().since(asked.output_bytes),
                          streams_.errors.since(asked.error_bytes)};
    write_line_to_parent(to_json(Word{.printed = printed}));
  }

  const Setup& setup_;
  AttemptId attempt_;
  const Process& process_;
  std::vector<std::string> patterns_;
  Streams& streams_;
  std::optional<Clock::time_point> gives_up_at_;
  CheckpointFiles files_;
  std::set<std::string> empty_folders_;
  std::string obstacle_;  // Why the last look found nothing, if it failed.
  bool are_too_many_ = false;
  std::string first_state_;
  std::string saved_state_;
  Clock::time_point next_look_;
  Clock::time_point saved_at_ = Clock::now();
  Clock::time_point begun_ = running_clock();
  bool has_warned_ = false;
};

}  // namespace

// The attendant may have the lowest priority, and the program must not grow until its turn comes.
void pass_to_attendant(const Order& order) {
  if (order.halt) {
    was_told_to_halt = true;
    set_frozen(true);
  }
  const std::scoped_lock lock(mutex);
  if (order.inquiry) inquiry = order.inquiry;
  if (order.dismissal) dismissal = order.dismissal;
  if (order.halt) halt = order.halt;
  nudge();
}

bool has_been_halted() { return was_told_to_halt; }

Attendance attend(const Setup& setup, AttemptId attempt, const Process& process,
                  const std::vector<std::string>& patterns, Streams& streams, std::optional<Run>& run) {
  return Attendant(setup, attempt, process, patterns, streams).attend(run);
}

}  // namespace traygrid::runner
