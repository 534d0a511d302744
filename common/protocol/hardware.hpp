// What a worker offers the grid.
#pragma once

#include <string>
#include <vector>

#include "common/protocol/base_types.hpp"

namespace traygrid {

struct Card {
  std::string name;
  std::string identity;  // As in ComputePath.
  std::uint64_t memory_bytes = 0;
  std::string maker = "nvidia";
};
BOOST_DESCRIBE_STRUCT(Card, (), (name, identity, memory_bytes, maker))

struct Hardware {
  std::string os;
  std::string processor;
  std::string vector_instructions;
  int cpus = 1;
  std::uint64_t memory_bytes = 0;
  std::vector<Card> gpus;          // Each working card once, the fastest first.
  std::vector<ComputePath> paths;  // For each device, in the worker's order of preference.
};
BOOST_DESCRIBE_STRUCT(Hardware, (), (os, processor, vector_instructions, cpus, memory_bytes, gpus, paths))

// An amount of a worker: what it has, or what a pack is given.
struct Resources {
  int cpus = 0;
  int gpus = 0;
  std::uint64_t memory_bytes = 0;

  bool operator==(const Resources&) const = default;

  bool covers(const Resources& other) const {
    return cpus >= other.cpus && gpus >= other.gpus && memory_bytes >= other.memory_bytes;
  }

  // Stops at zero.
  void take(const Resources& other) {
    cpus -= std::min(cpus, other.cpus);
    gpus -= std::min(gpus, other.gpus);
    memory_bytes -= std::min(memory_bytes, other.memory_bytes);
  }
};
BOOST_DESCRIBE_STRUCT(Resources, (), (cpus, gpus, memory_bytes))

// A job that names no maker has an empty one, and means NVIDIA: its program is most likely written in CUDA.
inline bool is_made_by(const Card& card, const std::string& maker) {
  return card.maker == (maker.empty() ? "nvidia" : maker);
}

inline Resources resources_of(const Hardware& hardware) {
  return {hardware.cpus, static_cast<int>(hardware.gpus.size()), hardware.memory_bytes};
}

}  // namespace traygrid
