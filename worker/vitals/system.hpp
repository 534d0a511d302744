// What the vitals need of the operating system.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace traygrid::vitals {

using Mac = std::array<std::uint8_t, 6>;

// Addresses are in the host's byte order.
struct Interface {
  std::uint32_t address = 0;
  int prefix_length = 0;
  Mac mac{};
};

// Lists each IPv4 address of the interfaces that are connected and can broadcast.
std::vector<Interface> list_interfaces();

// Ticks are those of all cores, since any fixed moment.
struct Counters {
  double all_ticks = 0;
  double idle_ticks = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t free_memory_bytes = 0;
};
Counters read_counters();

// It is empty if the account has none.
std::string home_folder();

}  // namespace traygrid::vitals
