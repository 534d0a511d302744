// Wakes a neighbour. The master chooses only whose hardware address the packet bears, and which of this
// machine's own networks hears it. All other bytes, the port and the destination are fixed here.
#pragma once

#include <span>

#include "common/protocol/vitals.hpp"
#include "worker/vitals/system.hpp"

namespace traygrid::vitals {

// Leaves out networks that are too small to have a broadcast address, or too large to be one room's.
std::vector<Interface> wakeable_among(std::vector<Interface> interfaces);

NetworkPlace describe(const Interface& own, bool with_mac);

// Throws bad_input for an order that names no single network card, or no network of `interfaces`, and
// `unavailable` if the system refuses the packet.
void send_magic_packet(const WakeOrder& order, std::span<const Interface> interfaces);

}  // namespace traygrid::vitals
