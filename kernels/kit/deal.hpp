// Deals work out to particular workers. That suits packs whose results are heavy, and so must be few, and
// rounds that read the same inputs again.
//
// The items are divided into equal shards, which are the same in each round. Each slot that is worth using
// gets as many as it can finish in the same time as the others. A shard stays with the worker that has
// fetched it, unless moving it pays.
#pragma once

#include <map>
#include <utility>

#include "kernels/kit/merging.hpp"

namespace tg {

// One pack's part of the items.
struct Lot {
  std::vector<Span> spans;  // They rise, and do not touch.
  Dealing dealing;
};

namespace detail {

class Dealer {
 public:
  Dealer(std::int64_t items, const Cost& cost, const Pool& pool)
      : items_(items),
        shards_(
            static_cast<int>(std::clamp<std::int64_t>(items / cost.least_items, 1, traygrid::max_shards))),
        cost_(cost),
        pool_(pool),
        merging_slots_(merging_slots(pool)) {
    for (const Slot& slot : pool.slots()) hands_.push_back({slot});
    find_held_shards();
    choose_width();
    even_out_if_it_pays();
    share_out();
  }

  std::vector<Lot> lots() const {
    std::vector<Lot> lots;
    for (const Hand& hand : hands_) {
      const std::size_t count = hand.shards.size();
      const std::size_t packs = std::min(packs_of(hand), count);
      for (std::size_t pack = 0; pack < packs; ++pack) {
        Lot& lot = lots.emplace_back();
        lot.dealing = {{},
                       hand.slot.worker,
                       hand.slot.is_gpu,
                       cost_.seconds_each * std::sqrt(std::max(1.0, hand.slot.speed))};
        for (std::size_t i = count * pack / packs; i < count * (pack + 1) / packs; ++i)
          add(hand.shards[i], lot);
      }
    }
    return lots;
  }

 private:
  struct Hand {
    Slot slot;
    std::vector<int> shards{};  // At first, these are the ones that it holds.
    double speed_so_far = 0;    // It has so much together with the hands before it.
  };

  // A worker's slots share what it holds by their speeds.
  void find_held_shards() {
    std::map<std::int64_t, std::vector<int>> held;
    for (int shard = 0; shard < shards_ && shard < std::ssize(pool_.holders); ++shard) {
      if (pool_.holders[shard] != 0) held[pool_.holders[shard]].push_back(shard);
    }
    std::map<std::int64_t, double> speed_left;
    for (const Hand& hand : hands_) speed_left[hand.slot.worker] += hand.slot.speed;
    for (Hand& hand : hands_) {
      std::vector<int>& rest = held[hand.slot.worker];
      const double share = std::min(1.0, hand.slot.speed / speed_left[hand.slot.worker]);
      const auto end = rest.begin() + std::llround(share * static_cast<double>(rest.size()));
      hand.shards.assign(rest.begin(), end);
      rest.erase(rest.begin(), end);
      speed_left[hand.slot.worker] -= hand.slot.speed;
    }
  }

  // The link's rate while `width` slots use the master's at once.
  double rate_of(const Hand& hand, std::size_t width) const {
    return std::min(hand.slot.link_bytes_per_second,
                    pool_.link_bytes_per_second / static_cast<double>(width));
  }

  // A hand that needs fewer inputs leaves its part of the master's link to the others, so that goes by speed.
  double input_rate_of(const Hand& hand, std::size_t width) const {
    const double share = hand.slot.speed / hands_[width - 1].speed_so_far;
    return std::min(hand.slot.link_bytes_per_second, share * pool_.link_bytes_per_second);
  }

  void add_up_speeds() {
    for (double sum = 0; Hand & hand : hands_) hand.speed_so_far = sum += hand.slot.speed;
  }

  double seconds_a_shard(const Hand& hand) const { return cost_.core_seconds / shards_ / hand.slot.speed; }

  // A lone pack keeps its result.
  double fixed_seconds(const Hand& hand, std::size_t width) const {
    const std::uint64_t bytes = cost_.shared_bytes + (width > 1 ? cost_.bytes_each : 0);
    return pool_.starting_seconds(cost_, hand.slot) + static_cast<double>(bytes) / rate_of(hand, width);
  }

  // Says how many shards the hand gets through in this time. Fetching one is paid off over all rounds. Speeds
  // are uncertain, so a hand that has shards takes more only if it would otherwise idle for long.
  int capacity_of(const Hand& hand, double seconds, std::size_t width) const {
    constexpr double tiny = 1e-15;
    const auto held = static_cast<double>(hand.shards.size());
    const double computing = seconds_a_shard(hand) + tiny;
    const double fetching = static_cast<double>(cost_.input_bytes) / shards_ / input_rate_of(hand, width);
    const double time = std::max(0.0, seconds - fixed_seconds(hand, width));
    const double spare = std::max(0.0, time * (held > 0 ? 1 - uncertainty_ : 1) - held * computing);
    const double count = std::min(held, time / computing) + spare / (computing + fetching / cost_.rounds);
    return static_cast<int>(std::min<double>(count, shards_));
  }

  // Gives the least time in which the first `width` hands get through all shards.
  double seconds_of(std::size_t width) const {
    const auto suffices = [&](double seconds) {
      int count = 0;
      for (std::size_t i = 0; i < width; ++i) count += capacity_of(hands_[i], seconds, width);
      return count >= shards_;
    };
    double high = 1e-12;
    while (!suffices(high) && high < 1e18) high *= 4;
    double low = high / 4;
    for (int step = 0; step < 16; ++step) (suffices((low + high) / 2) ? high : low) = (low + high) / 2;
    return high;
  }

  double merging_seconds(std::size_t sums) const {
    if (sums == 1 || cost_.bytes_each == 0) return 0;
    return merging_of(sums, static_cast<double>(cost_.bytes_each), pool_, merging_slots_).seconds;
  }

  // Keeps only as many of the most capable hands as end the round soonest. Each further one is a risk, and so
  // must save a little.
  void choose_width() {
    constexpr double least_gain_a_share = 0.15;
    constexpr double ample_gain = 0.04;
    const std::size_t all = hands_.size();
    add_up_speeds();
    const double with_all = seconds_of(all);
    std::ranges::stable_sort(hands_, std::greater(),
                             [&](const Hand& hand) { return capacity_of(hand, with_all, all); });
    add_up_speeds();
    std::size_t best = 0;
    double least = HUGE_VAL;
    for (std::size_t width = 1;; width = std::min(all, width + 1 + width / 8)) {
      const double seconds = seconds_of(width) + merging_seconds(width);
      const double added_share = static_cast<double>(width - best) / static_cast<double>(width);
      if (seconds < least * (1 - std::min(ample_gain, least_gain_a_share * added_share)))
        std::tie(best, least) = std::pair(width, seconds);
      if (width == all) break;
    }
    hands_.resize(std::max<std::size_t>(best, 1));
    // A worker begins its fastest slot first, with the first of its packs.
    std::ranges::stable_sort(hands_, std::greater(), [](const Hand& hand) { return hand.slot.speed; });
    add_up_speeds();
  }

  // Those who have helped another hold too many shards, and would hold up every later round.
  void even_out_if_it_pays() {
    constexpr double least_gain = 0.06;
    constexpr double least_packs_gained = 4;
    const double as_held = seconds_of(hands_.size());
    const double usual_uncertainty = std::exchange(uncertainty_, 0);
    const double even = seconds_of(hands_.size());
    if (as_held - even < std::max(least_gain * even, least_packs_gained * pool_.pack_seconds))
      uncertainty_ = usual_uncertainty;
  }

  void share_out() {
    seconds_ = seconds_of(hands_.size());
    std::vector<std::size_t> capacities;
    std::vector<bool> is_taken(shards_);
    for (Hand& hand : hands_) {
      capacities.push_back(capacity_of(hand, seconds_, hands_.size()));
      hand.shards.resize(std::min(hand.shards.size(), capacities.back()));
      for (const int shard : hand.shards) is_taken[shard] = true;
    }
    std::size_t taker = 0;
    for (int shard = 0; shard < shards_; ++shard) {
      while (taker + 1 < hands_.size() && hands_[taker].shards.size() >= capacities[taker]) ++taker;
      if (!is_taken[shard]) hands_[taker].shards.push_back(shard);
    }
    for (Hand& hand : hands_) std::ranges::sort(hand.shards);
  }

  // Several packs to a hand let others help one that turns out slow, or goes away. That is worth more while
  // its speed is only guessed.
  std::size_t packs_of(const Hand& hand) const {
    constexpr double most_for_help = 8;
    const std::size_t width = hands_.size();
    const double one_more = fixed_seconds(hand, width) + merging_seconds(2 * width) - merging_seconds(width);
    const double for_help = width == 1 ? 1 : 1 + (hand.slot.is_measured ? 0.02 : 0.2) * seconds_ / one_more;
    const auto shards = static_cast<double>(hand.shards.size());
    const double for_time = shards * seconds_a_shard(hand) / pool_.longest_pack_seconds(cost_, hand.slot);
    const double fitting = std::max(1.0, std::floor(static_cast<double>(cost_.most_items) /
                                                    std::ceil(static_cast<double>(items_) / shards_)));
    return static_cast<std::size_t>(
        std::max({std::min(for_help, most_for_help), std::ceil(for_time), std::ceil(shards / fitting)}));
  }

  void add(int shard, Lot& lot) const {
    const Span span{items_ * shard / shards_, items_ * (shard + 1) / shards_};
    lot.dealing.shards.push_back(shard);
    lot.dealing.core_seconds += cost_.core_seconds / shards_;
    if (!lot.spans.empty() && lot.spans.back().end == span.first) {
      lot.spans.back().end = span.end;
    } else {
      lot.spans.push_back(span);
    }
  }

  std::int64_t items_;
  int shards_;
  const Cost& cost_;
  const Pool& pool_;
  std::vector<Slot> merging_slots_;
  std::vector<Hand> hands_;
  double uncertainty_ = 0.15;
  double seconds_ = 0;  // The hands should take so long.
};

}  // namespace detail

// Each item is in exactly one lot.
inline std::vector<Lot> deal(std::int64_t items, const Cost& cost, const Pool& pool) {
  return detail::Dealer(items, cost, pool).lots();
}

}  // namespace tg
