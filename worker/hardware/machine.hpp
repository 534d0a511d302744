// What the operating system lets this process use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace traygrid::hardware {

struct Machine {
  std::string processor;
  int cpus = 1;                    // Within its affinity and its control group's quota.
  std::uint64_t memory_bytes = 0;  // Within its control group's limit.
};

Machine inspect_machine();

// Two processes that find any one of these equal run on the same machine.
std::vector<std::string> identifying_facts();

// Changes when a GPU or its driver comes, goes or is upgraded, and when the machine has slept. It is cheap,
// and asks no driver anything.
std::string driver_stamp();

}  // namespace traygrid::hardware
