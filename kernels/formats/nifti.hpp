// NIfTI-1 in a single file.
#pragma once

#include <array>

#include "kernels/formats/envelope.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

// What the voxels hold.
struct NiftiValues {
  std::string_view unit;  // Up to 15 bytes, which become the name of the intent.
  int frames = 0;         // If there are any, they make a fourth axis.
  float first_s = 0;
  float frame_s = 0;  // It is zero if their lengths differ.
};

// Columns, rows and sections become x, y and z, in scanner millimetres with the middle of the volume at 0.
// No side may exceed 32,767. Viewers show the first 79 bytes of the description.
Envelope nifti_envelope(Shape shape, const std::array<float, 3>& voxel_mm, std::string_view description,
                        const NiftiValues& values = {});

struct NiftiVolume {
  std::array<int, 3> size{};
  std::array<float, 3> first_mm{};                 // The centre of the first voxel.
  std::array<std::array<float, 3>, 3> steps_mm{};  // To the next voxel along each of the file's axes.
  std::vector<float> voxels;                       // The first axis is the fastest.
};

// The file may be gzip. Throws bad_input unless it holds one whole volume.
NiftiVolume read_nifti(const Files& files, const std::string& name);

}  // namespace traygrid
