#include "worker/runner/core/freezer.hpp"

#include <mutex>
#include <optional>
#include <utility>

namespace traygrid::runner {
namespace {

using Clock = std::chrono::steady_clock;

std::mutex mutex;
int holds = 0;  // The agent's freeze, and each Stillness.
bool agent_holds = false;
std::optional<Clock::time_point> frozen_since;
Clock::duration frozen_before{};

void count_hold(int change) {
  holds += change;
  const bool frozen = holds > 0;
  if (frozen == frozen_since.has_value()) return;
  if (frozen) {
    frozen_since = Clock::now();
    suspend_descendants();
  } else {
    frozen_before += Clock::now() - *std::exchange(frozen_since, std::nullopt);
    resume_descendants();
  }
}

}  // namespace

void set_frozen(bool frozen) {
  const std::scoped_lock lock(mutex);
  if (std::exchange(agent_holds, frozen) != frozen) count_hold(frozen ? 1 : -1);
}

Stillness::Stillness() {
  const std::scoped_lock lock(mutex);
  count_hold(1);
}

Stillness::~Stillness() {
  const std::scoped_lock lock(mutex);
  count_hold(-1);
}

void renew_freeze() {
  const std::scoped_lock lock(mutex);
  if (frozen_since) suspend_descendants();
}

Clock::time_point running_clock() {
  const std::scoped_lock lock(mutex);
  return frozen_since.value_or(Clock::now()) - frozen_before;
}

}  // namespace traygrid::runner
