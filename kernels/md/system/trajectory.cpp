// Hands each file to the reader of its format.
#include "kernels/md/system/trajectory.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/md/system/formats/binary_file.hpp"
#include "kernels/md/system/formats/text_file.hpp"

namespace traygrid::md {
namespace {

constexpr std::array<std::pair<std::string_view, Format>, 8> text_extensions{{{".pdb", Format::pdb},
                                                                              {".pdb1", Format::pdb},
                                                                              {".ent", Format::pdb},
                                                                              {".pqr", Format::pqr},
                                                                              {".gro", Format::gro},
                                                                              {".xyz", Format::xyz},
                                                                              {".extxyz", Format::xyz},
                                                                              {".psf", Format::psf}}};

FrameReader open_unchecked(const Files& files, const Trajectory& trajectory) {
  switch (trajectory.format) {
    case Format::dcd: return open_dcd(files.open(trajectory.name), trajectory.name);
    case Format::xtc: return open_xtc(files.open(trajectory.name), trajectory.name);
    default: return open_text(files, trajectory);
  }
}

// Only the first frame is looked for.
Structure nameless_structure(const Files& files, const std::string& name, Format format) {
  const auto index = format == Format::dcd ? index_dcd : index_xtc;
  const Trajectory trajectory = index(*files.open(name), name, 1);
  return {.name = name,
          .atoms = std::vector<Atom>(trajectory.atoms),
          .positions = open_frames(files, trajectory)(trajectory.frames.front()),
          .has_names = false};
}

}  // namespace

Format detect_format(const Files& files, const std::string& name) {
  if (files.is_folder(name)) throw bad_input("{} is a folder: name one file", name);
  const std::unique_ptr<Source> source = files.open(name);
  if (source->size() == 0) throw bad_input("{} is empty", name);
  if (is_dcd(*source)) return Format::dcd;
  const std::string lower = lower_case(name);
  const bool is_packed = lower.ends_with(".gz");
  const std::string ending = extension(is_packed ? without_extension(lower) : lower);
  if (is_xtc(*source)) return Format::xtc;
  for (const auto& [known, format] : text_extensions) {
    if (ending == known) return format;
  }
  if (ending == ".dcd" || ending == ".xtc") {
    throw bad_input("{} does not begin as a {} file of positions does: {}", name, ending,
                    is_packed ? "gunzip it first" : "is it damaged, or in another format?");
  }
  throw bad_input("{} is in no format that can be read: convert it to DCD, XTC, PDB, PQR, GRO, XYZ or PSF",
                  name);
}

Structure read_structure(const Files& files, const std::string& name) {
  const Format format = detect_format(files, name);
  if (format == Format::dcd || format == Format::xtc) return nameless_structure(files, name, format);
  Structure structure = read_text_structure(files, name, format);
  complete_atoms(structure);
  return structure;
}

Trajectory index_trajectory(const Files& files, const std::string& name) {
  switch (const Format format = detect_format(files, name)) {
    case Format::dcd: return index_dcd(*files.open(name), name, SIZE_MAX);
    case Format::xtc: return index_xtc(*files.open(name), name, SIZE_MAX);
    default: return index_text(files, name, format);
  }
}

FrameReader open_frames(const Files& files, const Trajectory& trajectory) {
  return [read = open_unchecked(files, trajectory), name = trajectory.name,
          atoms = trajectory.atoms](const Frame& frame) {
    std::vector<Position> positions = read(frame);
    if (std::ssize(positions) != atoms) throw damaged_frame(name, frame.number, frame.offset);
    const auto wild = std::ranges::find_if_not(positions, is_ordinary);
    if (wild == positions.end()) return positions;
    throw bad_input(
        "{} frame {}: atom {} is at ({}, {}, {}), as after a simulation blows up; --frames can leave that "
        "out",
        name, frame.number, wild - positions.begin(), (*wild)[0], (*wild)[1], (*wild)[2]);
  };
}

}  // namespace traygrid::md
