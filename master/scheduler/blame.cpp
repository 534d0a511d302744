#include "master/scheduler/blame.hpp"

#include <algorithm>

#include "common/text/quantities.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr int proofs_to_bench = 3;
constexpr int doubts_to_suspect = 5;
constexpr std::size_t most_doubts = 100;
constexpr Time suspicion_time = 1min;  // Then it may try one more, for a proof may never come.
constexpr Time first_bench_time = 1min;
constexpr int most_doublings = 6;

}  // namespace

bool Standing::is_suspect(JobId job, Time now) const {
  const auto doubts =
      std::ranges::count_if(doubts_, [&](const auto& doubt) { return doubt.first.job == job; });
  return doubts > 0 && doubts + proofs_ >= doubts_to_suspect && now < last_failure_ + suspicion_time;
}

std::string Standing::bench_reason(Time now) const {
  return fmt::format("packs that failed here succeeded elsewhere ({}); it may try again in {}", proved_error_,
                     format_duration(benched_until_ - now));
}

void Standing::note_success() {
  doubts_.clear();
  proofs_ = 0;
  benchings_ = 0;
}

void Standing::note_failure(const PackId& pack, std::string error, Time now) {
  if (doubts_.size() == most_doubts) doubts_.erase(doubts_.begin());
  doubts_[pack] = std::move(error);
  last_failure_ = now;
}

// A worker comes off the bench one proof away from it.
void Standing::note_success_elsewhere(const PackId& pack, Time now) {
  if (!doubts_.contains(pack)) return;
  proved_error_ = std::move(doubts_.extract(pack).mapped());
  if (is_benched(now) || ++proofs_ < proofs_to_bench) return;
  proofs_ = proofs_to_bench - 1;
  benched_until_ = now + first_bench_time * (1 << std::min(benchings_++, most_doublings));
}

}  // namespace traygrid::scheduler
