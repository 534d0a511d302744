// Which voxels the volume has, and how they are stored.
#pragma once

#include <optional>
#include <string>

#include "common/base/params.hpp"
#include "kernels/apps/tomography/reconstruction/region.hpp"
#include "kernels/formats/envelope.hpp"

namespace traygrid::fbp {

enum class Format { mrc, tiff, h5, zarr };
enum class VoxelType { float32, uint16 };

struct ValueRange {
  double low = 0;
  double high = 0;
};

struct Storage {
  Format format = Format::mrc;
  VoxelType type = VoxelType::float32;
  std::optional<ValueRange> range;  // What 16 bits are to span. Without it, they span all values.

  // Whether further rounds must make the volume's files from its slabs of floats.
  bool needs_encoding() const { return format == Format::zarr || type == VoxelType::uint16; }
};

struct VolumeLayout {
  Range rows;    // Of the detector: one slice for each.
  int side = 0;  // Of a whole slice.
  VolumeFacts facts;
  Region region;
  Storage storage;

  // These two are the columns and the rows that are kept of each slice.
  Range x() const { return overlap(region.x, {0, side}); }
  Range y() const { return overlap(region.y, {0, side}); }
  Shape shape() const { return {rows.size(), y().size(), x().size()}; }

  // The name of the volume's file, or of its folder.
  std::string output_name() const;
  // These two are for a format of one file. The second says where in it a slab begins.
  Envelope envelope(const Statistics& statistics) const;
  std::uint64_t offset_of(Range slab) const;
};

// The working file that holds a slab's part of the region, as floats.
std::string slices_name(Range slab);

// The state of the rounds that make the volume's files from its slabs.
struct Encoding {
  VolumeLayout layout;
  int slab_rows = 0;
  int level = 0;      // The level of an OME-Zarr image that this round makes.
  ValueRange values;  // These are the least and the greatest of the slabs.
  Statistics stored;  // It describes the stored numbers, once the first of the rounds has ended.
};

// These read --roi and --range, and throw bad_input. The region is given before binning, and returned after.
Region read_region(const Params& params, int bin);
std::optional<ValueRange> read_value_range(const Params& params, VoxelType type);

// Throws bad_input unless the region lies within the slices, whose side is known only once the job has
// decided whether to stitch.
void check_region(const VolumeLayout& layout, int bin);

}  // namespace traygrid::fbp
