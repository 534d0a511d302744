#include "worker/agent/limits.hpp"

#include "common/log.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/room.hpp"
#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/usage.hpp"

namespace traygrid::agent {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds time_to_first_look{50};
constexpr std::chrono::milliseconds time_between_looks{200};
// A pack that writes next to nothing may run on a disk that others have filled past the reserve.
constexpr std::uint64_t harmless_bytes = 16 << 20;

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

Watch::Watch(const runner::Setup& setup, int process, MemoryTally& tally)
    : setup_(setup),
      process_(process),
      tally_(tally),
      room_at_first_(room_in(setup.sandbox.folder)),
      next_look_(Clock::now() + time_to_first_look) {}

std::chrono::milliseconds Watch::time_to_next_look() const {
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(next_look_ - Clock::now(), Clock::duration()));
}

std::optional<Result> Watch::look(AttemptId attempt, const Limits& limits) {
  next_look_ = Clock::now() + time_between_looks;
  const std::vector<int> tree = sandbox::process_tree(process_);
  if (setup_.idle_priority) sandbox::lower_processes(tree);
  if (auto breach = check_memory(attempt, limits.memory_bytes, tree)) return breach;
  return check_disk(attempt, limits.disk_reserve_bytes);
}

void Watch::look_away(AttemptId attempt) {
  next_look_ = Clock::now() + time_between_looks;
  tally_.forget(attempt);
}

// Of packs that fit singly but not together, the later ones give way, so that the first is sure to finish.
std::optional<Result> Watch::check_memory(AttemptId attempt, std::uint64_t limit,
                                          const std::vector<int>& tree) {
  const std::uint64_t asked = setup_.job.is_command() ? setup_.job.needs.memory_bytes : 0;
  if (asked == 0 && limit == 0) return std::nullopt;
  std::uint64_t used = sandbox::memory_at_most(tree);
  const std::uint64_t others = tally_.note(attempt, used);
  const auto exceeds = [](std::uint64_t bytes, std::uint64_t most) { return most > 0 && bytes > most; };
  if (exceeds(used, asked) || exceeds(used + others, limit)) {
    used = sandbox::memory_used(tree);
    tally_.note(attempt, used);
  }
  const auto failure = [&](std::uint64_t most, std::string_view whose) {
    return Result{.attempt = attempt,
                  .error = fmt::format("ran out of memory: it used {}, more than the {} that {}",
                                       format_size(used), format_size(most), whose)};
  };
  if (exceeds(used, asked)) return failure(asked, "its job asked for; raise --memory");
  if (exceeds(used, limit))
    return failure(limit, "this worker's owner allows; say what it needs with --memory");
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
