#include "kernels/formats/molecules/run_part.hpp"

namespace traygrid::md {

Run part_of(const Run& run, tg::Span frames) {
  Run part{.atoms = run.atoms,
           .frames = {run.frames.begin() + frames.first, run.frames.begin() + frames.end}};
  for (Frame& frame : part.frames) {
    const Trajectory& file = run.files[frame.file];
    if (part.files.empty() || part.files.back().name != file.name)
      part.files.push_back({file.name, file.format, file.is_gzip, file.atoms, file.header_bytes});
    frame.file = part.files.size() - 1;
  }
  return part;
}

std::vector<FileExtent> extents_of(const Run& run) {
  std::vector<FileExtent> extents;
  extents.reserve(run.files.size());
  for (const Trajectory& file : run.files)
    extents.push_back({file.name, 0, file.is_gzip ? UINT64_MAX : file.header_bytes});
  for (const Frame& frame : run.frames) {
    const Trajectory& file = run.files[frame.file];
    if (file.is_gzip || frame.offset < file.header_bytes) continue;
    if (FileExtent& last = extents.back();
        last.file == file.name && last.offset + last.size == frame.offset) {
      last.size += frame.size;
    } else {
      extents.push_back({file.name, frame.offset, frame.size});
    }
  }
  return extents;
}

}  // namespace traygrid::md
