// A run is the frames of one or several trajectory files, in which each moment of the simulation occurs once.
#pragma once

#include "kernels/formats/molecules/trajectory.hpp"

namespace traygrid::md {

struct Run {
  const std::string& name_of(const Frame& frame) const { return files.at(frame.file).name; }

  std::vector<Trajectory> files;  // Their frames have been moved to `frames`.
  int atoms = 0;
  std::vector<Frame> frames;
  std::vector<std::string> warnings;
  std::uint64_t unpacking_bytes = 0;  // Of memory, which a pack needs for gzip.
};

// Takes every frame, in the order given. Throws bad_input unless the files have the same number of atoms.
Run concatenate(std::vector<Trajectory> files);

// Puts the files in the order of their times, and leaves out the frames that a restart has written again.
Run join_parts(const Files& inputs, std::vector<Trajectory> files);

FrameReader open_frames(const Files& inputs, const Run& run);

}  // namespace traygrid::md
