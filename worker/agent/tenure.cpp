#include "worker/agent/tenure.hpp"

#include "common/log.hpp"
#include "common/pause.hpp"
#include "common/protocol/pilots.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds time_between_looks = 250ms;
constexpr milliseconds time_to_arrive = 2min;
constexpr milliseconds time_to_hand_in = 30min;

}  // namespace

Tenure::Tenure(const std::optional<PilotSettings>& settings, std::function<void()> end)
    : settings_(settings.value_or(PilotSettings())), least_patience_(time_to_arrive) {
  if (!settings) return;
  watchman_ = std::jthread([this, end = std::move(end)](const std::stop_token& stop) {
    for (; !stop.stop_requested(); pause(time_between_looks, stop)) {
      if (const auto reason = reason_to_end()) {
        log::info("leaving, as {}", *reason);
        return end();
      }
    }
  });
}

std::optional<milliseconds> Tenure::time_left() const {
  if (!settings_.wall_time) return std::nullopt;
  const auto passed = std::chrono::ceil<milliseconds>(Clock::now() - start_);
  return std::max(term_within(*settings_.wall_time) - passed, 0ms);
}

// Idleness counts from the last result's receipt, and not from before a wait for the master.
void Tenure::note_activity(bool computing, bool has_results) {
  const std::scoped_lock lock(mutex_);
  const bool was_computing = std::exchange(computing_, computing);
  const milliseconds patience = has_results ? time_to_hand_in : 0ms;
  if (std::exchange(least_patience_, patience) != patience || was_computing) idle_since_ = Clock::now();
}

std::optional<std::string> Tenure::reason_to_end() const {
  if (time_left() == 0ms) return "its wall time is near";
  const std::scoped_lock lock(mutex_);
  if (!settings_.idle_time || computing_) return std::nullopt;
  const milliseconds patience = std::max(*settings_.idle_time, least_patience_);
  if (Clock::now() - idle_since_ < patience) return std::nullopt;
  const char* what = least_patience_ == 0ms ? "had nothing to do" : "not got through to the master";
  return fmt::format("it has {} for {}", what, format_duration(patience));
}

}  // namespace traygrid::agent
