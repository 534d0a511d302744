// A trajectory is an index of a file's frames. A plan step makes it, and packs read the frames that it lists.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::md {

constexpr std::size_t most_frames = 5'000'000;

enum class Format : std::uint8_t {
  dcd,
  xtc,
  pdb,
  pqr,
  gro,
  xyz,
  psf,
  trr,
  netcdf,
  prmtop,
  lammps_dump,
  lammps_data,
  mmcif
};

// By the file's first bytes or its extension. Throws bad_input for any other.
Format detect_format(const Files& files, const std::string& name);

struct Frame {
  std::uint64_t number = 0;  // In the file, from 0.
  std::uint64_t offset = 0;  // The bytes that hold it.
  std::uint64_t size = 0;
  std::optional<Cell> cell;
  std::optional<double> time;  // Or the step, if the file has one: only equality and order matter.

  // These are set when it joins a run.
  std::uint64_t file = 0;
  std::uint64_t place = 0;  // In the whole run, from 0.
};

struct Trajectory {
  std::string name;  // The file's.
  Format format = Format::dcd;
  bool is_gzip = false;  // Then any frame needs the whole file, and offsets are those of its contents.
  int atoms = 0;
  std::uint64_t header_bytes = 0;  // At the file's start; needed to read any frame.
  std::vector<Frame> frames;
  std::vector<std::string> warnings;
  std::uint64_t unpacking_bytes = 0;  // Of memory, which a pack needs for gzip.
  std::optional<std::string> damage;  // What is wrong with the frame after the last, if the index ends early.
};

// Finds every whole frame: at least one, or it throws bad_input. A last frame that is cut short earns a
// warning.
Trajectory index_trajectory(const Files& files, const std::string& name);

// Gives the positions of all atoms in a frame. They are finite, or it throws bad_input. Several threads may
// call it at once. It touches only the header's bytes and the frame's, and must not outlive `files`.
using FrameReader = std::function<std::vector<Position>(const Frame&)>;
FrameReader open_frames(const Files& files, const Trajectory& trajectory);

}  // namespace traygrid::md
