// Small stacks and STAR files for tests.
#pragma once

#include <fmt/core.h>

#include <sstream>
#include <string>

#include "kernels/formats/envelope.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::cryoem {

inline std::string blank_stack(Shape shape, double pixel_angstroms = 0) {
  return bytes_of(mrc_stack_envelope(shape, pixel_angstroms, {}).header) +
         std::string(shape.pixels() * sizeof(float), '\0');
}

// `labels` go without "_rln". The first row is on the line after them, so on line 3 + their count.
inline std::string star_loop(const std::string& block, const std::string& labels, const std::string& rows) {
  std::string text = fmt::format("data_{}\nloop_\n", block);
  std::istringstream words(labels);
  for (std::string label; words >> label;) text += fmt::format("_rln{}\n", label);
  return text + rows + '\n';
}

// The same two particles of a.mrcs, 16 pixels of 2 Å wide, in each layout.
inline const std::string two_optics = star_loop(
    "optics", "OpticsGroup Voltage SphericalAberration AmplitudeContrast ImagePixelSize ImageSize Own",
    "1 300 2.7 0.1 2 16 x\n2 200 2.0 0.07 2 16 y");
inline const std::string two_particles = star_loop(
    "particles",
    "ImageName OpticsGroup AngleRot AngleTilt AnglePsi OriginXAngst OriginYAngst DefocusU DefocusV "
    "DefocusAngle PhaseShift RandomSubset Note",
    "000003@a.mrcs 1 10 20 30 3 -5 15000 14000 40 5 2 'a b'\n1@a.mrcs 2 -50 60 70 0 1 9000 9000 0 0 1 c");
inline const std::string relion_30 = star_loop(
    "",
    "ImageName Voltage SphericalAberration AmplitudeContrast DetectorPixelSize Magnification AngleRot "
    "AngleTilt AnglePsi OriginX OriginY DefocusU DefocusV DefocusAngle PhaseShift RandomSubset Note",
    "3@a.mrcs 300 2.7 0.1 5 25000 10 20 30 1.5 -2.5 15000 14000 40 5 2 'a b'\n"
    "1@a.mrcs 200 2.0 0.07 5 25000 -50 60 70 0 0.5 9000 9000 0 0 1 c");
inline const std::vector<std::string> every_layout{two_optics + two_particles, two_particles + two_optics,
                                                   "data_general\n_rlnOther 1\n" + two_optics + two_particles,
                                                   relion_30};

// A .npy file of version 1.
inline std::string record_array(const std::string& columns, int count, const std::string& records) {
  const std::string header =
      fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({},), }}\n", columns, count);
  return std::string("\x93NUMPY\x01") + '\0' +
         bytes_of(std::array{static_cast<std::uint16_t>(header.size())}) + header + records;
}

// Images 3 and 1 of a.mrcs. The first is turned by 90° about y, and was aligned at twice its pixel size.
inline std::string two_cryosparc_particles() {
  const auto record = [](std::uint32_t image, std::uint32_t half, float turn) {
    return std::string(">a.mrcs") + '\0' + bytes_of(std::array{image, half}) +
           bytes_of(std::vector<float>{2, 300, 2.7, 0.1, 15000, 14000, 0.5, 0, turn, 0, 1.5, -2, 4});
  };
  return record_array(
      "('blob/path', '|S8'), ('blob/idx', '<u4'), ('alignments3D/split', '<u4'), ('blob/psize_A', '<f4'), "
      "('ctf/accel_kv', '<f4'), ('ctf/cs_mm', '<f4'), ('ctf/amp_contrast', '<f4'), ('ctf/df1_A', '<f4'), "
      "('ctf/df2_A', '<f4'), ('ctf/df_angle_rad', '<f4'), ('alignments3D/pose', '<f4', (3,)), "
      "('alignments3D/shift', '<f4', (2,)), ('alignments3D/psize_A', '<f4')",
      2, record(2, 1, 1.5707963F) + record(0, 0, 0));
}

inline MemoryFiles project_of(const std::string& star) {
  MemoryFiles files;
  files["p.star"] = star;
  files["a.mrcs"] = blank_stack({3, 16, 16}, 7);
  return files;
}

}  // namespace traygrid::cryoem
