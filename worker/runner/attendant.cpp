#include "worker/runner/attendant.hpp"

#include <mutex>

#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/checkpoint_files.hpp"
#include "worker/runner/collect.hpp"
#include "worker/runner/freezer.hpp"
#include "worker/runner/result_writer.hpp"
#include "worker/runner/room.hpp"

namespace traygrid::runner {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// A checkpoint that is due waits this many looks for the files to rest, in case more of them are to follow.
constexpr int looks_for_rest = 4;
constexpr milliseconds time_between_tries = 10ms;
constexpr milliseconds least_patience = 2s;

std::mutex mutex;
std::optional<Inquiry> inquiry;
std::optional<Dismissal> dismissal;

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
  Attendant(const Setup& setup, AttemptId attempt, const Process& process, std::vector<std::string> patterns)
      : setup_(setup), attempt_(attempt), process_(process), patterns_(std::move(patterns)) {}

  Attendance attend() {
    if (take(dismissal, attempt_)) return {};
    look();
    first_state_ = saved_state_ = files_.state();
    Run run(process_);
    while (!run.await_end(time_until(next_look_))) {
      if (const auto asked = take(inquiry, attempt_)) tell_printed(*asked, run.so_far());
      if (const auto told = take(dismissal, attempt_)) return dismiss(run, told->grace);
      if (Clock::now() < next_look_) continue;
      look();
      is_due() ? save_meanwhile() : warn_if_overdue(run.so_far());
    }
    return {run.finish()};
  }

 private:
  milliseconds time_between_looks() const {
    if (patterns_.empty()) return 1h;
    return std::min<milliseconds>(setup_.job.checkpoint_interval / (2 * looks_for_rest), 1s);
  }

  // The program may remove a folder under our eyes. Then its files look like none, until the next look.
  void look() {
    next_look_ = Clock::now() + time_between_looks();
    if (patterns_.empty()) return;
    std::set<std::string> names;
    try {
      for (const std::string& pattern : patterns_) names.merge(find_matches(process_.folder, pattern).files);
    } catch (const std::filesystem::filesystem_error&) {
      names.clear();
    }
    files_.look(process_.folder, names, files_being_written(process_.folder, names));
  }

  bool is_due() const {
    const auto wait = files_.are_at_rest() ? looks_for_rest * time_between_looks() : 0ms;
    return Clock::now() + wait >= saved_at_ + setup_.job.checkpoint_interval &&
           files_.state() != saved_state_ && files_.are_whole();
  }

  // Once, in the pack's own stderr, for a checkpoint that never comes would otherwise cost days unnoticed.
  void warn_if_overdue(Ending& so_far) {
    const auto patience = std::max<milliseconds>(2 * setup_.job.checkpoint_interval, least_patience);
    if (has_warned_ || patterns_.empty() || files_.are_whole() || Clock::now() < saved_at_ + patience) return;
    has_warned_ = true;
    const auto open = files_.half_written();
    so_far.errors.append(fmt::format("traygrid: no checkpoint has been saved for {}: {}\n",
                                     format_duration(patience),
                                     open ? *open + " is open for writing" : "no file matches --checkpoint"));
  }

  // As of the last look. Nothing is better than a doubtful checkpoint.
  std::vector<File> copy_files() {
    try {
      if (!files_.are_whole() || is_disk_full(setup_.scratch_folder)) return {};
      ResultWriter writer(setup_.result_folder());
      return collect_files(process_.folder, files_.names(), writer);
    } catch (const std::runtime_error& error) {
      log::warn("a checkpoint of job {} is not saved: {}", setup_.job.id, error.what());
      return {};
    }
  }

  // A write that was under way at the freeze still ends, so the files are looked at again.
  void save_meanwhile() {
    const Stillness stillness;
    look();
    if (!files_.are_whole()) return;
    saved_at_ = Clock::now();
    const std::string state = files_.state();
    std::vector<File> saved = copy_files();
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
    if (run.finish().crashed || files_.state() == first_state_) return {};
    return {.checkpoint = copy_files()};
  }

  void tell_printed(const Inquiry& asked, const Ending& so_far) const {
    const Printed printed{attempt_, so_far.output.since(asked.output_bytes),
                          so_far.errors.since(asked.error_bytes)};
    write_line_to_parent(to_json(Word{.printed = printed}));
  }

  const Setup& setup_;
  AttemptId attempt_;
  const Process& process_;
  std::vector<std::string> patterns_;
  CheckpointFiles files_;
  std::string first_state_;
  std::string saved_state_;
  Clock::time_point next_look_;
  Clock::time_point saved_at_ = Clock::now();
  Clock::time_point begun_ = running_clock();
  bool has_warned_ = false;
};

}  // namespace

void pass_to_attendant(const Order& order) {
  const std::scoped_lock lock(mutex);
  if (order.inquiry) inquiry = order.inquiry;
  if (order.dismissal) dismissal = order.dismissal;
  nudge();
}

Attendance attend(const Setup& setup, AttemptId attempt, const Process& process,
                  const std::vector<std::string>& patterns) {
  return Attendant(setup, attempt, process, patterns).attend();
}

}  // namespace traygrid::runner
