// What the readers of all formats share.
#pragma once

#include "common/base/error.hpp"
#include "kernels/md/system/trajectory.hpp"

namespace traygrid::md {

constexpr double nanometre = 10;
constexpr double most_coordinate = 1e9;  // Only a simulation that has blown up gets there.

inline void add_frame(Trajectory& trajectory, std::uint64_t offset, std::uint64_t size,
                      const std::optional<Cell>& cell) {
  if (trajectory.frames.size() == most_frames)
    throw bad_input("{} has more than {} frames: split it, or thin it out", trajectory.name, most_frames);
  trajectory.frames.push_back({trajectory.frames.size(), offset, size, cell});
}

// The frame after those that are listed.
inline void note_cut_frame(Trajectory& trajectory) {
  if (trajectory.frames.empty())
    throw bad_input("{} ends before its first frame does: copy it again", trajectory.name);
  trajectory.warnings.push_back(fmt::format("{} is cut short: frame {} is not whole, and was left out",
                                            trajectory.name, trajectory.frames.size()));
}

}  // namespace traygrid::md
