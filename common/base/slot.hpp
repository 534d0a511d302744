// What a plan step is told of each place where a pack can run, and what it answers.
#pragma once

#include <cstdint>
#include <vector>

namespace traygrid {

// A link is taken to carry so much until it has been measured. It is what TCP makes of gigabit Ethernet.
inline constexpr double usual_link_bytes_per_second = 117e6;

// The inputs that a job's rounds read again are divided into at most so many shards.
inline constexpr int max_shards = 4096;

// A GPU with the cores that feed it, or else a worker's other cores. It computes one pack at a time.
struct Slot {
  std::int64_t worker = 0;  // It is 0 if packs cannot be addressed to it.
  double speed = 1;         // It is worth so many ordinary cores.
  double link_bytes_per_second = usual_link_bytes_per_second;
  bool is_gpu = false;
  bool is_measured = false;  // Its speed comes from packs, and not from its hardware alone.
};

// Whom a plan means a pack for.
struct Dealing {
  std::vector<int> shards;  // Later rounds read these parts of the inputs again.
  std::int64_t worker = 0;  // With 0, it is for whoever last read its first shard.
  bool on_gpu = false;
  double core_seconds = 0;  // The plan expects it to take one core so long, or does not say.
};

}  // namespace traygrid
