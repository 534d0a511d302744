// A pack's share of a run, so that its worker fetches only the bytes of its own frames.
#pragma once

#include "kernels/formats/molecules/run.hpp"
#include "kernels/kit/pool.hpp"

namespace traygrid::md {

// It knows only the files that hold these frames, and numbers them anew.
Run part_of(const Run& run, tg::Span frames);

// Says how many bytes its frames take in their files.
inline std::uint64_t frame_bytes_of(const Run& run) {
  std::uint64_t bytes = 0;
  for (const Frame& frame : run.frames) bytes += frame.size;
  return bytes;
}

// Gives the bytes that `open_frames` needs for the run's frames.
std::vector<FileExtent> extents_of(const Run& run);

}  // namespace traygrid::md
