#include "master/scheduler/link_rate.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace traygrid::scheduler {
namespace {

constexpr Time link_memory = std::chrono::minutes(10);
constexpr Time masters_link_memory = std::chrono::hours(24);  // Any job corrects it, either way.
constexpr double least_kept_rate = 0.8;  // One bad measurement lowers a known rate no further.

double rate_of(const Traffic& traffic) {
  return std::clamp(static_cast<double>(traffic.bytes) / traffic.seconds, 1e3, 1e11);
}

double upper_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

void LinkRate::note(const Traffic& total, Time now) {
  constexpr std::uint64_t least_bytes = 1 << 20;
  constexpr double least_seconds = 0.25;
  if (total.bytes < counted_.bytes) counted_ = {};  // The worker has restarted.
  const Traffic more{total.bytes - counted_.bytes, total.seconds - counted_.seconds};
  if (!(more.seconds > 0) || (more.bytes < least_bytes && more.seconds < least_seconds)) return;
  if (now >= latest_until_) unreviewed_ = {};
  unreviewed_ = {unreviewed_.bytes + more.bytes, unreviewed_.seconds + more.seconds};
  counted_ = total;
  latest_ = rate_of(more);
  latest_until_ = now + link_memory;
}

std::optional<double> LinkRate::take_unreviewed(Time now) {
  const Traffic traffic = std::exchange(unreviewed_, {});
  return traffic.seconds > 0 && now < latest_until_ ? std::optional(rate_of(traffic)) : std::nullopt;
}

void LinkRate::note_own(double rate, Time now) {
  own_ = now < own_until_ ? std::max(rate, least_kept_rate * own_) : rate;
  own_until_ = now + link_memory;
}

// The master's link was full if several workers all fell well short of their own, unless it has lately
// carried far more than they did. It then carried what their rates add up to. Otherwise they may have taken
// turns, so that their sum only hints at what it can do.
void MasterLink::review(const std::vector<LinkRate*>& workers, Time now) {
  constexpr std::size_t several = 3;
  constexpr double well_short = 0.7;
  constexpr double far = 3;
  constexpr double most_growth = 2;
  std::vector<LinkRate*> links;
  std::vector<double> rates;
  std::vector<double> shares_of_own;
  for (LinkRate* link : workers) {
    const auto moved = link->take_unreviewed(now);
    if (!moved) continue;
    links.push_back(link);
    rates.push_back(*moved);
    shares_of_own.push_back(*moved / link->own(now));
  }
  if (links.empty()) return;

  if (now >= known_until_) when_full_ = 0;
  const double sum = std::reduce(rates.begin(), rates.end());
  const bool was_full =
      links.size() >= several && upper_median(shares_of_own) < well_short && far * sum > when_full_;
  if (was_full) when_full_ = std::max(sum, least_kept_rate * when_full_);
  if (was_full || sum > rate(now)) {
    rate_ = was_full ? when_full_ : std::min(sum, most_growth * rate(now));
    known_until_ = now + masters_link_memory;
  }

  const double usual = upper_median(rates);
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (!was_full || far * rates[i] < usual || shares_of_own[i] > 1) links[i]->note_own(rates[i], now);
  }
}

}  // namespace traygrid::scheduler
