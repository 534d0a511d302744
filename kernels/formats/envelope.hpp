// Volume files that are made without touching their voxels: header, then the little-endian voxels in
// [section][row][column] order, then trailer. The voxels are floats, unless the facts give a scale.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid {

struct Envelope {
  std::vector<std::byte> header;
  std::vector<std::byte> trailer;  // May be empty.
};

// A stored number stands for `offset + factor * stored`.
struct ValueScale {
  double factor = 1;
  double offset = 0;
};

// What a file says of its volume, beside the voxels.
struct VolumeFacts {
  double voxel_angstroms = 0;                // 0 if unknown.
  std::map<std::string, double> quantities;  // Each name ends in its unit.
  std::vector<std::string> notes;            // Lines of at most 80 ASCII characters.
  std::array<int, 3> origin{};               // The first voxel's section, row and column in a larger volume.
  std::optional<ValueScale> scale;           // With one, the voxels are unsigned integers of 16 bits.

  std::size_t voxel_bytes() const { return scale ? sizeof(std::uint16_t) : sizeof(float); }
  double voxel_um() const { return voxel_angstroms / 1e4; }
  // The quantities, and the scale under the names that netCDF's conventions give it.
  std::map<std::string, double> numbers() const {
    std::map<std::string, double> all = quantities;
    if (scale) all.insert({{"scale_factor", scale->factor}, {"add_offset", scale->offset}});
    return all;
  }
};

// MRC2014, mode 2. It has room for nine labels of 80 characters.
Envelope mrc_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics,
                      const std::vector<std::string>& labels = {});

// MRC2014, mode 2 or 6, with notes and numbers as its labels. An unknown voxel size is written as 1 Å.
Envelope mrc_envelope(Shape shape, const VolumeFacts& facts, const Statistics& statistics);

// Mode 2 for a stack of images, as in a .mrcs file.
Envelope mrc_stack_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics);

// One page for each section; BigTIFF where the file passes 4 GB. The facts are written as ImageJ does.
Envelope tiff_envelope(Shape shape, const VolumeFacts& facts = {});

// One contiguous dataset, "/volume", with the facts as its attributes.
Envelope hdf5_envelope(Shape shape, const VolumeFacts& facts = {});

}  // namespace traygrid
