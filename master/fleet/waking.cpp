#include "master/fleet/waking.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace traygrid::fleet {
namespace {

constexpr std::size_t senders_per_network = 2;

// Two machines with the same address are in two networks that only have the same numbers, as Docker's do.
bool is_neighbour(const Whereabouts& other, const Whereabouts& sleeper, const NetworkPlace& place) {
  return std::ranges::any_of(other.presence->networks, [&](const NetworkPlace& own) {
    return own.network == place.network &&
           (own.address != place.address || is_same_machine(*other.machine, *sleeper.machine));
  });
}

// Gives the address of the router or proxy that the worker calls through, or nothing if it calls directly.
std::string gateway_of(const Presence& presence) {
  return std::ranges::count(presence.networks, presence.address, &NetworkPlace::address) > 0
             ? ""
             : presence.address;
}

// Homes and offices often have the same private numbers, so those behind the same gateway come first.
std::vector<WorkerId> senders_for(const Whereabouts& sleeper, const NetworkPlace& place,
                                  std::span<const Whereabouts> awake) {
  std::vector<WorkerId> near;
  std::vector<WorkerId> far;
  for (const Whereabouts& other : awake) {
    if (is_neighbour(other, sleeper, place))
      (gateway_of(*other.presence) == gateway_of(*sleeper.presence) ? near : far).push_back(other.id);
  }
  std::vector<WorkerId> senders = near.empty() ? far : near;
  if (senders.size() <= senders_per_network) return senders;
  const auto turn = sleeper.id.value + std::int64_t{senders_per_network} * sleeper.presence->wake_tries;
  std::ranges::rotate(senders, senders.begin() + std::abs(turn) % std::ssize(senders));
  senders.resize(senders_per_network);
  return senders;
}

}  // namespace

bool is_due_for_waking(const Presence& presence, std::int64_t now_ms,
                       std::chrono::milliseconds time_to_wake) {
  if (!presence.absence || !presence.wake || presence.wake_tries >= most_wake_tries) return false;
  const std::chrono::milliseconds now(now_ms);
  const std::string& hours = presence.wake->hours;
  const auto half_hour = static_cast<std::size_t>(now / HalfHours(1)) % half_hours_in_week;
  const std::int64_t back_off_ms =
      presence.wake_tries > 0 ? time_to_wake.count() << 2 * (presence.wake_tries - 1) : 0;
  return half_hour < hours.size() && hours[half_hour] == '1' &&
         now_ms - presence.seen_ms >= presence.wake->rest.count() &&
         now_ms - presence.woken_ms >= back_off_ms;
}

std::vector<Errand> errands_to_wake(const Whereabouts& sleeper, std::span<const Whereabouts> awake) {
  if (!sleeper.presence->wake) return {};
  std::vector<Errand> errands;
  for (const NetworkPlace& place : sleeper.presence->networks) {
    for (const WorkerId sender : senders_for(sleeper, place, awake))
      errands.push_back({sender, {place.network, place.mac}});
  }
  return errands;
}

std::string obstacle_to_waking(const Presence& presence) {
  if (!presence.wake) return "its owner has not allowed that, with 'traygrid-worker set wake yes'";
  if (presence.networks.empty()) return "it was in no IPv4 network that has broadcasts";
  std::vector<std::string> networks;
  std::ranges::transform(presence.networks, std::back_inserter(networks), &NetworkPlace::network);
  return fmt::format("no worker is online in its network, {}; keep one there awake",
                     fmt::join(networks, " or "));
}

}  // namespace traygrid::fleet
