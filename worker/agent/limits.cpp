#include "worker/agent/limits.hpp"

#include "common/log.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/sandbox/process_limit.hpp"

namespace traygrid::agent {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds time_to_first_look{50};
constexpr std::chrono::milliseconds time_between_looks{200};
// A pack that writes next to nothing may run on a disk that others have filled past the reserve.
constexpr std::uint64_t harmless_bytes = 16 << 20;
// Between a limit and the cap, so that the runner itself can go on, and tell of its pack.
constexpr std::uint64_t headroom_bytes = 64 << 20;

std::uint64_t room_in(const std::string& folder) {
  std::error_code unknown;
  return std::filesystem::space(folder, unknown).available;
}

}  // namespace

std::uint64_t MemoryTally::note(AttemptId attempt, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  bytes_[attempt] = bytes;
  std::uint64_t before = 0;
  for (auto older = bytes_.begin(); older->first != attempt; ++older) before += older->second;
  return before;
}

void MemoryTally::forget(AttemptId attempt) {
  const std::scoped_lock lock(mutex_);
  bytes_.erase(attempt);
}

Watch::Watch(const runner::Setup& setup, sandbox::Enclosure& enclosure, MemoryTally& tally)
    : setup_(setup),
      enclosure_(enclosure),
      tally_(tally),
      room_at_first_(room_in(setup.sandbox.folder)),
      next_look_(Clock::now() + time_to_first_look) {}

void Watch::begin(const Limits& limits) {
  const std::uint64_t most = allowance(limits.memory_bytes);
  enclosure_.cap_memory(most == 0 ? 0 : most + headroom_bytes);
}

void Watch::explain(Result& result, const Limits& limits) const {
  if (result.outcome == Outcome::failed && enclosure_.has_met_cap())
    result.error = out_of_memory("wanted", limits.memory_bytes);
}

std::chrono::milliseconds Watch::time_to_next_look() const {
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(next_look_ - Clock::now(), Clock::duration()));
}

std::optional<Result> Watch::look(AttemptId attempt, const Limits& limits) {
  next_look_ = Clock::now() + time_between_looks;
  if (setup_.idle_priority) enclosure_.lower();
  const std::vector<int> tree = enclosure_.processes();
  if (auto breach = check_runner(attempt, tree)) return breach;
  if (const auto count = sandbox::processes_if_used_up(tree)) {
    return Result{
        .attempt = attempt,
        .error = fmt::format("used up the worker's limit on processes: it had {} processes and threads, "
                             "so have it start fewer at once",
                             *count)};
  }
  if (auto breach = check_memory(attempt, tree, limits.memory_bytes)) return breach;
  return check_disk(attempt, limits.disk_reserve_bytes);
}

void Watch::look_away(AttemptId attempt) {
  next_look_ = Clock::now() + time_between_looks;
  tally_.forget(attempt);
}

std::uint64_t Watch::allowance(std::uint64_t limit) const {
  const std::uint64_t asked = setup_.sandbox.runs_programs ? setup_.job.needs.memory_bytes : 0;
  return asked == 0 || limit == 0 ? std::max(asked, limit) : std::min(asked, limit);
}

std::string Watch::out_of_memory(std::string_view what_it_did, std::uint64_t limit) const {
  const std::uint64_t most = allowance(limit);
  return fmt::format("ran out of memory: it {} more than the {} that {}", what_it_did, format_size(most),
                     most == limit ? "this worker's owner allows; say what it needs with --memory"
                                   : "its job asked for; raise --memory");
}

// A runner that is stopped would never end its pack. A batch system that suspends the worker stops the runner
// too, but then we stand still with it, and see no more than a moment of that.
std::optional<Result> Watch::check_runner(AttemptId attempt, const std::vector<int>& tree) {
  constexpr int most_looks = 10;
  const std::size_t with_keeper = setup_.sandbox.method == sandbox::Method::off ? 1 : 2;
  const auto own = std::span(tree).first(std::min(with_keeper, tree.size()));
  looks_at_stopped_runner_ = std::ranges::any_of(own, sandbox::is_stopped) ? looks_at_stopped_runner_ + 1 : 0;
  if (looks_at_stopped_runner_ < most_looks) return std::nullopt;
  std::ranges::for_each(own, sandbox::resume);
  return Result{.attempt = attempt,
                .error = "the pack's runner was stopped by a signal: a pack must not signal its parent"};
}

// Of packs that fit singly but not together, the later ones give way, so that the first is sure to finish.
std::optional<Result> Watch::check_memory(AttemptId attempt, const std::vector<int>& tree,
                                          std::uint64_t limit) {
  const std::uint64_t own_limit = allowance(limit);
  if (own_limit == 0) return std::nullopt;
  std::uint64_t used = sandbox::memory_at_most(tree);
  const std::uint64_t others = tally_.note(attempt, used);
  const auto exceeds = [](std::uint64_t bytes, std::uint64_t most) { return most > 0 && bytes > most; };
  if (used > own_limit || exceeds(used + others, limit)) {
    used = sandbox::memory_used(tree);
    tally_.note(attempt, used);
  }
  if (used > own_limit)
    return Result{.attempt = attempt,
                  .error = out_of_memory(fmt::format("used {},", format_size(used)), limit)};
  if (!exceeds(used + others, limit)) return std::nullopt;
  log::warn("packs together use more than the {} of memory allowed here, so one of job {} goes back",
            format_size(limit), setup_.job.id.value);
  return Result{.attempt = attempt, .outcome = Outcome::returned};
}

std::optional<Result> Watch::check_disk(AttemptId attempt, std::uint64_t reserve) const {
  if (reserve == 0) return std::nullopt;
  const std::uint64_t room = room_in(setup_.sandbox.folder);
  if (room >= reserve || room + harmless_bytes >= room_at_first_) return std::nullopt;
  log::warn("a pack of job {} is stopped, because {} of the disk must stay free", setup_.job.id.value,
            format_size(reserve));
  return Result{.attempt = attempt, .error = std::string(runner::lack_of_room)};
}

}  // namespace traygrid::agent
