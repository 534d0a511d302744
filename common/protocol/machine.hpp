// Tells whether two workers run on one machine, which has only one vote among a pack's replicas.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace traygrid {

// No single fact both outlasts a reboot and is the same in all of a host's containers, so a machine has
// several marks. Each is a short hash.
using MachineMarks = std::vector<std::string>;

inline bool is_same_machine(const MachineMarks& one, const MachineMarks& other) {
  return std::ranges::find_first_of(one, other) != one.end();
}

}  // namespace traygrid
