// What the readers of all formats share.
#pragma once

#include "common/base/error.hpp"
#include "kernels/formats/molecules/trajectory.hpp"

namespace traygrid::md {

constexpr double nanometre = 10;
constexpr double most_coordinate = 1e9;  // Only a simulation that has blown up gets there.

// NaN is not ordinary either.
inline bool is_ordinary(const Position& position) {
  return std::abs(position[0]) + std::abs(position[1]) + std::abs(position[2]) <= most_coordinate;
}

inline void add_frame(Trajectory& trajectory, std::uint64_t offset, std::uint64_t size,
                      const std::optional<Cell>& cell, std::optional<double> time = std::nullopt) {
  if (time && !std::isfinite(*time)) time.reset();
  if (trajectory.frames.size() == most_frames)
    throw bad_input("{} has more than {} frames: split it, or thin it out", trajectory.name, most_frames);
  trajectory.frames.push_back({trajectory.frames.size(), offset, size, cell, time});
}

// Of the frame after those that are listed.
inline void require_same_atoms(const Trajectory& trajectory, int atoms) {
  if (atoms == trajectory.atoms) return;
  throw bad_input("{} frame {} has {} atoms, and the first has {}: all must have the same atoms",
                  trajectory.name, trajectory.frames.size(), atoms, trajectory.atoms);
}

// The frame after those that are listed.
inline void note_cut_frame(Trajectory& trajectory) {
  if (trajectory.frames.empty())
    throw bad_input("{} ends before its first frame does: copy it again", trajectory.name);
  trajectory.warnings.push_back(fmt::format("{} is cut short: frame {} is not whole, and was left out",
                                            trajectory.name, trajectory.frames.size()));
}

inline Error damaged_frame(const std::string& name, std::uint64_t number, std::uint64_t offset) {
  return bad_input(
      "{} frame {}, at byte {}, is damaged: copy the file again, or take only the frames before that", name,
      number, offset);
}

// The frame after those that are listed, where the index has to end. Those before it can still be used.
inline void note_damage(Trajectory& trajectory, std::uint64_t offset) {
  if (trajectory.frames.empty()) throw damaged_frame(trajectory.name, 0, offset);
  trajectory.damage = damaged_frame(trajectory.name, trajectory.frames.size(), offset).what();
}

// After a crash, a file system may leave zeros in the place of what was written last.
inline std::uint64_t size_without_zeros(const Source& source) {
  std::array<std::byte, 4096> block{};
  for (std::uint64_t end = source.size(); end > 0;) {
    const auto bytes = std::span(block).first(std::min<std::uint64_t>(end, block.size()));
    source.read(end - bytes.size(), bytes);
    for (std::size_t left = bytes.size(); left > 0; --left, --end) {
      if (bytes[left - 1] != std::byte{}) return end;
    }
  }
  return 0;
}

}  // namespace traygrid::md
