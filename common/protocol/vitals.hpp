// What a worker tells the master about its machine every few seconds. It goes beside the syncs, and no pack
// depends on it.
#pragma once

#include <chrono>
#include <string_view>
#include <vector>

#include "common/protocol/fleet.hpp"

namespace traygrid {

inline constexpr std::size_t most_log_lines = 200;
inline constexpr std::size_t most_log_line_bytes = 600;
inline constexpr std::size_t most_interfaces = 16;
inline constexpr std::size_t most_wake_orders = 128;  // In one reply.

// A path has one of these problems while its card works, but is its owner's.
inline constexpr std::string_view card_not_lent = "its owner does not lend it";
inline constexpr std::string_view card_in_use = "other programs use it";

// How the reason for withholding a machine begins if a reading is missing.
inline constexpr std::string_view unknown_idleness = "its idleness is unknown: ";

// A machine's place in an IPv4 network that has broadcasts.
struct NetworkPlace {
  std::string address;  // Such as 192.168.7.23.
  std::string network;  // Such as 192.168.7.0/24.
  std::string mac;      // Such as 02:00:5e:10:00:07. It leaves the machine only if that may be woken.

  bool operator==(const NetworkPlace&) const = default;
};
BOOST_DESCRIBE_STRUCT(NetworkPlace, (), (address, network, mac))

// Weeks are cut into half hours, which are counted from the start of Unix time.
using HalfHours = std::chrono::duration<std::int64_t, std::ratio<1800>>;
inline constexpr std::size_t half_hours_in_week = std::chrono::weeks(1) / HalfHours(1);

// The owner allows the machine to be woken. Waiting work wakes it only when it would then compute.
struct WakeConsent {
  std::string hours;  // It has '1' for each half hour of the week in which it computes, or '0'.
  std::chrono::milliseconds rest{};  // It is left alone for so long, as its owner has just had it.

  bool operator==(const WakeConsent&) const = default;
};
BOOST_DESCRIBE_STRUCT(WakeConsent, (), (hours, rest))

struct Vitals {
  MachineLoad load;
  std::uint64_t disk_reserve_bytes = 0;
  std::vector<NetworkPlace> networks;
  std::optional<WakeConsent> wake;
  bool falls_asleep = false;
  std::vector<LogLine> log;  // The lines that the master is not known to have.
};
BOOST_DESCRIBE_STRUCT(Vitals, (), (load, disk_reserve_bytes, networks, wake, falls_asleep, log))

// Asks for a Wake-on-LAN packet for `mac`, in a network that the worker has said it is in.
struct WakeOrder {
  std::string network;
  std::string mac;

  bool operator==(const WakeOrder&) const = default;
};
BOOST_DESCRIBE_STRUCT(WakeOrder, (), (network, mac))

struct VitalsReply {
  std::vector<WakeOrder> wake;
  std::chrono::milliseconds interval{};  // Until the next are due.
};
BOOST_DESCRIBE_STRUCT(VitalsReply, (), (wake, interval))

}  // namespace traygrid
