#include "master/scheduler/fair_shares.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

namespace traygrid::scheduler {
namespace {

using Seconds = std::chrono::duration<double>;

// A claimant who has something already must have less than this part of the holder's level. Smaller
// differences even out as packs end.
constexpr double gap_to_freeze = 0.8;
constexpr double gap_to_evict = 0.5;

// These are in core-seconds. A few seconds' use ends nobody's turn, and a few minutes' hardly moves a share.
constexpr double least_use_of_a_turn = 5;
constexpr double negligible_use = 1800;
constexpr double forgotten_use = 0.01;

// Long packs hold on to their slots more than short ones, and it takes this steep an answer to even that out.
// It moves in steps of 2 %, so that users with about the same past stay equal, and take turns pack by pack.
double factor_for(double fair_use, double use) {
  constexpr double steps_to_double = 32;
  constexpr double steepness = 3;
  const double doublings = steepness * std::log2((fair_use + negligible_use) / (use + negligible_use));
  return std::exp2(std::round(std::clamp(doublings, -1.0, 1.0) * steps_to_double) / steps_to_double);
}

// Where there are too few slots to go round, users take turns. A turn lasts until its user has had twice as
// much as the next, so each is longer than the last, and there are few of them. Only a much smaller pack ends
// a turn early, and a much larger one ends none, or those two would swap for ever.
bool deserves_first_slot(const Account& claimant, const Account& holder, const Transfer& transfer) {
  const int held = load_of(holder.held);
  const double own_use = claimant.recent_use / claimant.weight;
  const double holders_use = holder.recent_use / holder.weight;
  const bool may_end_turn = held > transfer.given_up || held > 2 * transfer.gained || own_use <= holders_use;
  if (may_end_turn && held / holder.weight > transfer.gained / claimant.weight) return true;
  return transfer.gained <= 2 * held && holders_use > 2 * own_use + least_use_of_a_turn / claimant.weight;
}

}  // namespace

Resources Account::within_caps(Resources free) const {
  if (allotment.max_cores) free.cpus = std::min(free.cpus, std::max(*allotment.max_cores - held.cpus, 0));
  if (allotment.max_gpus) free.gpus = std::min(free.gpus, std::max(*allotment.max_gpus - held.gpus, 0));
  return free;
}

int Account::packs_within_caps(const Needs& needs) const {
  const Resources left = within_caps({.cpus = INT_MAX, .gpus = INT_MAX});
  return std::min(left.cpus / needs.cpus.value_or(1), needs.gpus > 0 ? left.gpus / needs.gpus : INT_MAX);
}

bool may_displace(const Account& claimant, const Account& holder, const Transfer& transfer) {
  if (load_of(claimant.held) == 0) return deserves_first_slot(claimant, holder, transfer);
  return claimant.level() < (transfer.loses_work ? gap_to_evict : gap_to_freeze) * holder.level() &&
         claimant.level(transfer.gained) <= holder.level(-transfer.given_up);
}

FairShares::FairShares(const Snapshot& snapshot, Time now) : reviewed_at_(now) {
  for (const auto& [user, allotment] : snapshot.allotments) {
    Account& account = open(user, now);
    account.allotment = allotment;
    account.entitlement = account.weight = allotment.weight;
  }
  for (const auto& [user, use] : snapshot.recent_use) open(user, now).recent_use = use;
}

const Account& FairShares::of(const std::string& user) const {
  static const Account unused;
  const auto found = accounts_.find(user);
  return found == accounts_.end() ? unused : found->second;
}

FairShares::Standing FairShares::standing_of(const std::string& user) const {
  const Account& account = of(user);
  const double all = busy_entitlements_ + (account.is_busy ? 0 : account.entitlement);
  const double share = pool_cores_ * account.entitlement / all;
  return {account.held.cpus, account.held.gpus,
          std::min<double>(share, account.allotment.max_cores.value_or(pool_cores_))};
}

Account& FairShares::open(const std::string& user, Time now) {
  const auto [entry, is_new] = accounts_.try_emplace(user);
  if (is_new) entry->second.waiting_since = now;
  return entry->second;
}

void FairShares::review(Time now, int pool_cores,
                        const std::function<bool(const std::string&)>& has_waiting_packs) {
  const Seconds passed = now - std::exchange(reviewed_at_, now);
  const double fading = std::exp2(-(passed / use_half_life));
  for (auto& [user, account] : accounts_) {
    account.recent_use = account.recent_use * fading + load_of(account.held) * passed.count();
    account.reviewed_load = load_of(account.held);
    account.is_busy = load_of(account.held) > 0 || has_waiting_packs(user);
    account.entitlement = account.weight = account.allotment.weight;
    if (!account.is_busy) account.waiting_since = now;
  }
  std::erase_if(accounts_, [](const auto& entry) {
    const Account& account = entry.second;
    return !account.is_busy && account.recent_use < forgotten_use && account.allotment == Allotment{};
  });
  pool_cores_ = pool_cores;
  entitle_busy_users();
}

void FairShares::entitle_busy_users() {
  std::vector<Account*> busy;
  std::map<std::string, int> group_sizes;
  for (auto& [user, account] : accounts_) {
    if (!account.is_busy) continue;
    busy.push_back(&account);
    ++group_sizes[account.allotment.group];
  }
  double weights = 0;
  double use = 0;
  for (Account* account : busy) {
    if (const std::string& group = account->allotment.group; !group.empty())
      account->weight /= group_sizes[group];
    weights += account->weight;
    use += account->recent_use;
  }
  busy_entitlements_ = 0;
  for (Account* account : busy) {
    account->entitlement = account->weight * factor_for(use * account->weight / weights, account->recent_use);
    busy_entitlements_ += account->entitlement;
  }
}

}  // namespace traygrid::scheduler
