// Hands each file to the reader of its format.
#include "kernels/formats/molecules/trajectory.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/hdf5.hpp"
#include "kernels/formats/molecules/coordinates.hpp"
#include "kernels/formats/molecules/readers/binary_file.hpp"
#include "kernels/formats/molecules/readers/mmcif.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/words.hpp"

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

struct BinaryFormat {
  Format format;
  bool (*is)(const Source&);
  Trajectory (*index)(const Source&, const std::string&, std::size_t);
  FrameReader (*open)(std::shared_ptr<Source>, const std::string&);
};

constexpr std::array binary_formats{BinaryFormat{Format::dcd, is_dcd, index_dcd, open_dcd},
                                    BinaryFormat{Format::xtc, is_xtc, index_xtc, open_xtc},
                                    BinaryFormat{Format::trr, is_trr, index_trr, open_trr},
                                    BinaryFormat{Format::netcdf, is_netcdf, index_netcdf, open_netcdf}};

const BinaryFormat* find_binary(Format format) {
  const auto* const found = std::ranges::find(binary_formats, format, &BinaryFormat::format);
  return found == binary_formats.end() ? nullptr : found;
}

// The files of these formats go by many names, such as dump.water, water.lmp and water.top.
std::optional<Format> recognise_text(const Source& source) {
  std::string start(std::min<std::uint64_t>(source.size(), 1 << 14), '\0');
  source.read(0, std::as_writable_bytes(std::span(start)));
  start = "\n" + replace_all(replace_all(start, "\uFEFF", ""), "\r", "\n");
  const auto has = [&](std::string_view text) { return start.find(text) != std::string::npos; };
  if (has("\nITEM: TIMESTEP")) return Format::lammps_dump;
  if (has("\n%FLAG")) return Format::prmtop;
  if (has(" atoms") && has(" atom types")) return Format::lammps_data;
  if (has("\ndata_")) return Format::mmcif;
  return std::nullopt;
}

FrameReader open_unchecked(const Files& files, const Trajectory& trajectory) {
  const std::string& name = trajectory.name;
  if (const auto* const binary = find_binary(trajectory.format)) return binary->open(files.open(name), name);
  return trajectory.format == Format::mmcif ? open_mmcif(files, name) : open_text(files, trajectory);
}

// Only the first frame is looked for.
Structure nameless_structure(const Files& files, const std::string& name, const BinaryFormat& format) {
  const Trajectory trajectory = format.index(*files.open(name), name, 1);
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
  for (const BinaryFormat& binary : binary_formats) {
    if (binary.is(*source)) return binary.format;
  }
  const std::string lower = lower_case(name);
  const bool is_packed = lower.ends_with(".gz");
  const std::string ending = extension(is_packed ? without_extension(lower) : lower);
  for (const auto& [known, format] : text_extensions) {
    if (ending == known) return format;
  }
  if (is_among(ending, ".nc .ncdf") && looks_like_hdf5(*source))
    throw bad_input("{} is NetCDF-4, and AMBER's conventions ask for the classic format: use nccopy -k nc6",
                    name);
  if (is_among(ending, ".dcd .xtc .trr .nc .ncdf")) {
    throw bad_input("{} does not begin as a {} file of positions does: {}", name, ending,
                    is_packed ? "gunzip it first" : "is it damaged, or in another format?");
  }
  if (const auto format = recognise_text(*open_unpacked(files, name))) return *format;
  throw bad_input(
      "{} is in no format that can be read: convert it to DCD, XTC, TRR, NetCDF, PDB, mmCIF, PQR, GRO, XYZ, "
      "PSF, "
      "prmtop, or LAMMPS's dump or data",
      name);
}

Structure read_structure(const Files& files, const std::string& name) {
  const Format format = detect_format(files, name);
  if (const auto* const binary = find_binary(format)) return nameless_structure(files, name, *binary);
  Structure structure =
      format == Format::mmcif ? read_mmcif_structure(files, name) : read_text_structure(files, name, format);
  complete_atoms(structure);
  return structure;
}

Trajectory index_trajectory(const Files& files, const std::string& name) {
  const Format format = detect_format(files, name);
  if (const auto* const binary = find_binary(format)) return binary->index(*files.open(name), name, SIZE_MAX);
  return format == Format::mmcif ? index_mmcif(files, name) : index_text(files, name, format);
}

FrameReader open_frames(const Files& files, const Trajectory& trajectory) {
  return [read = open_unchecked(files, trajectory), name = trajectory.name,
          atoms = trajectory.atoms](const Frame& frame) {
    std::vector<Position> positions = read(frame);
    if (std::ssize(positions) != atoms) throw damaged_frame(name, frame.number, frame.offset);
    // This quick test passes nearly every frame, and none that has a position which is not ordinary.
    if (are_all_within(positions, static_cast<float>(most_coordinate / 4))) return positions;
    const auto wild = std::ranges::find_if_not(positions, is_ordinary);
    if (wild == positions.end()) return positions;
    throw bad_input(
        "{} frame {}: atom {} is at ({}, {}, {}), as after a simulation blows up; --frames can leave that "
        "out",
        name, frame.number, wild - positions.begin(), (*wild)[0], (*wild)[1], (*wild)[2]);
  };
}

}  // namespace traygrid::md
