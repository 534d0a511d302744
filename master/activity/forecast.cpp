#include "master/activity/forecast.hpp"

#include <algorithm>

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr auto window = 30s;
constexpr auto between_samples = 1s;
constexpr std::int64_t telling_packs_per_slot = 5;
constexpr double weight_of_news = 0.25;

std::int64_t ended(const PackCounts& packs) { return packs.done + packs.failed; }

}  // namespace

bool Forecast::note_state(const scheduler::JobRecord& job, Clock::time_point now) {
  if (job.id == job_.id && job.state == job_.state && job.round == job_.round && job.packs == job_.packs &&
      job.priority == job_.priority)
    return false;
  const bool new_round = job.round != job_.round;
  if (new_round) runtime_.reset();
  if (new_round || job.state == JobState::paused || ended(job.packs) < ended(job_.packs)) samples_.clear();
  if (job.packs.waiting < job_.packs.waiting || job_.packs.running == 0) last_start_ = now;
  job_ = job;

  while (!samples_.empty() && now - samples_.front().at > window) samples_.pop_front();
  if (job.packs.running > 0 && (samples_.empty() || now - samples_.back().at >= between_samples))
    samples_.push_back({now, ended(job.packs)});
  return true;
}

void Forecast::note_runtime(Seconds runtime) {
  runtime_ = weight_of_news * runtime + (1 - weight_of_news) * runtime_.value_or(runtime);
}

std::optional<Forecast::Seconds> Forecast::time_left(Clock::time_point now) const {
  if (job_.state == JobState::paused || job_.packs.waiting + job_.packs.running == 0) return std::nullopt;
  const auto estimate = by_rate(now);
  return estimate ? estimate : by_runtime(now);
}

std::optional<Forecast::Seconds> Forecast::by_rate(Clock::time_point now) const {
  const auto first =
      std::ranges::find_if(samples_, [&](const Sample& each) { return now - each.at <= window; });
  if (first == samples_.end() || now - first->at < between_samples) return std::nullopt;
  const PackCounts& packs = job_.packs;
  const std::int64_t lately = ended(packs) - first->ended;
  if (lately < telling_packs_per_slot * std::max<std::int64_t>(packs.running, 1)) return std::nullopt;
  return Seconds(now - first->at) * (packs.waiting + packs.running) / lately;
}

// The pack that began last runs to its end, and those that wait share the slots that the job has now.
std::optional<Forecast::Seconds> Forecast::by_runtime(Clock::time_point now) const {
  if (!runtime_ || job_.packs.running == 0) return std::nullopt;
  return std::max(*runtime_ - Seconds(now - last_start_), Seconds(0)) +
         *runtime_ * job_.packs.waiting / job_.packs.running;
}

}  // namespace traygrid
