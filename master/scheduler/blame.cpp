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
constexpr Time first_rest = 2s;
constexpr Time longest_rest = 5min;

Time bench_time(int earlier_benchings) {
  return first_bench_time * (1 << std::min(earlier_benchings, most_doublings));
}

}  // namespace

bool Standing::is_suspect(JobId job, Time now) const {
  const auto doubts =
      std::ranges::count_if(doubts_, [&](const auto& doubt) { return doubt.first.job == job; });
  return doubts > 0 && doubts + proofs_ >= doubts_to_suspect && now < last_failure_ + suspicion_time;
}

bool Standing::is_resting(JobId job, Time now) const { return lacks_room(job) && now < rests_.at(job).until; }

std::optional<std::string> Standing::complaint(Time now, bool for_admin) const {
  const auto until = [&](Time end, const std::string& fault) {
    return fmt::format("{}; it may try again in {}", fault, format_duration(end - now));
  };
  if (fault_) return *fault_ + "; test its memory and GPUs, and then run 'traygrid worker enable'";
  if (is_benched(now))
    return until(benched_until_, "packs that failed here succeeded elsewhere" +
                                     (for_admin ? " (" + proved_error_ + ")" : ""));
  if (is_distrusted(now)) {
    return until(distrusted_until_, fmt::format("its results were outvoted, last on pack {} of job {}",
                                                last_lost_vote_.index, last_lost_vote_.job));
  }
  for (const auto& [job, rest] : rests_) {
    if (now < rest.until)
      return until(rest.until, fmt::format("its disk had no room for a pack of job {}", job));
  }
  return std::nullopt;
}

void Standing::note_success(JobId job) {
  rests_.erase(job);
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
  benched_until_ = now + bench_time(benchings_++);
}

void Standing::note_vote(const PackId& pack, bool with_majority, Time now) {
  if (is_distrusted(now)) return;
  lost_votes_ = with_majority ? 0 : lost_votes_ + 1;
  if (lost_votes_ < proofs_to_bench) return;
  last_lost_vote_ = pack;
  distrusted_until_ = now + bench_time(lost_votes_ - proofs_to_bench);
}

// Packs that ran side by side come back together, and count once.
void Standing::note_lack_of_room(JobId job, Time now) {
  if (is_resting(job, now)) return;
  Rest& rest = rests_[job];
  rest.length = std::clamp(2 * rest.length, first_rest, longest_rest);
  rest.until = now + rest.length;
}

}  // namespace traygrid::scheduler
