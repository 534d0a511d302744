// The rules for waking a machine: when it may be woken for work, and who sends the packets.
#pragma once

#include <span>

#include "common/protocol/machine.hpp"
#include "master/fleet/presence.hpp"

namespace traygrid::fleet {

inline constexpr int most_wake_tries = 5;

// A machine gets `time_to_wake` for its first try, and four times as long for each further one.
bool is_due_for_waking(const Presence& presence, std::int64_t now_ms, std::chrono::milliseconds time_to_wake);

// A worker, and where its machine is.
struct Whereabouts {
  WorkerId id;
  const MachineMarks* machine = nullptr;
  const Presence* presence = nullptr;
};

struct Errand {
  WorkerId sender;
  WakeOrder order;
};

// Up to two neighbours in each of the sleeper's networks send a packet, and others at each further try.
std::vector<Errand> errands_to_wake(const Whereabouts& sleeper, std::span<const Whereabouts> awake);

// Why no packet can be sent, if `errands_to_wake` finds no errand.
std::string obstacle_to_waking(const Presence& presence);

}  // namespace traygrid::fleet
