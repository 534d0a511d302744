// The volume is never in one place. Each pack writes a slab of raw slices, and beside it a summary and small
// pictures; the last plan step reads those alone, and lists the slabs between a header and a trailer.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/apps/tomography/cleaning.hpp"
#include "kernels/apps/tomography/options.hpp"
#include "kernels/apps/tomography/series.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/formats/envelope.hpp"

namespace traygrid::fbp {

// A part of a slice may miss the object, and then has the whole slice's rounding errors on far smaller
// values.
inline constexpr Tolerance pictures_tolerance{.norm = 1e-2};

struct VolumeLayout {
  Range rows;    // Of the detector: one slice for each.
  int side = 0;  // Of a slice.
  VolumeFacts facts;
};

// Says where in the volume's file the slices will go that a SlabWriter is about to write.
void place_slab_in_output(const VolumeLayout& layout, Range slab, Format format, Outputs& outputs);

class SlabWriter {
 public:
  SlabWriter(VolumeLayout layout, Range slab, Repairs repairs, Outputs& outputs);

  // The next slices, as [slice][row][column].
  void write(std::span<const float> slices, int threads = 1);

 private:
  void summarise(std::span<const float> slice, const Statistics& statistics);

  VolumeLayout layout_;
  Range slab_;
  int next_row_;
  Outputs& outputs_;
};

// For any of the files that a SlabWriter makes.
bool slab_files_agree(const std::string& name, const Source& one, const Source& other);

struct AssembledVolume {
  Repairs repairs;
  std::vector<std::byte> preview;
};

// Publishes the volume's file.
AssembledVolume assemble_volume(const VolumeLayout& layout, int slab_rows, Format format, ScanPlan& plan);

}  // namespace traygrid::fbp
