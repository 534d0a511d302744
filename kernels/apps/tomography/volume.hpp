// The volume is never in one place. Each pack writes a slab of raw slices, and beside it a summary and small
// pictures; the last plan step reads those alone, and lists the slabs between a header and a trailer.
// For 16 bits or OME-Zarr, further rounds of packs take the slabs over instead.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/apps/tomography/cleaning.hpp"
#include "kernels/apps/tomography/options.hpp"
#include "kernels/apps/tomography/series.hpp"
#include "kernels/apps/tomography/volume_layout.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::fbp {

// A part of a slice may miss the object, and then has the whole slice's rounding errors on far smaller
// values.
inline constexpr Tolerance pictures_tolerance{.norm = 1e-2};

// Tells the plan how many bytes and files the volume will take.
void expect_volume(const VolumeLayout& layout, ScanPlan& plan);

// Throws too_large if all of a job's volumes together have more files than a plan step can list.
void check_output_files(std::uint64_t files);

// Says where in the volume's file the slices will go that a SlabWriter is about to write.
void place_slab_in_output(const VolumeLayout& layout, Range slab, Outputs& outputs);

class SlabWriter {
 public:
  SlabWriter(VolumeLayout layout, Range slab, Repairs repairs, Outputs& outputs);

  // Takes the next slices whole, as [slice][row][column], and writes their part in the region.
  void write(std::span<const float> slices, int threads = 1);

 private:
  std::span<const float> crop(std::span<const float> slices, int threads);
  void summarise(std::span<const float> slice, const Statistics& statistics);

  VolumeLayout layout_;
  Range slab_;
  int next_row_;
  Outputs& outputs_;
  std::vector<float> cropped_;
};

// For any of the files that a SlabWriter makes, and those that they are encoded into.
bool slab_files_agree(const std::string& name, const Source& one, const Source& other);

struct AssembledVolume {
  Repairs repairs;
  std::vector<std::byte> preview;
};

// Publishes the volume's file, or else plans the first round of its encoding.
AssembledVolume assemble_volume(const VolumeLayout& layout, int slab_rows, ScanPlan& plan);

// Joins the volume's file from a header, the working file that `file_of` names for each slab, and a trailer.
void publish_slabs(const VolumeLayout& layout, int slab_rows, std::string (*file_of)(Range slab),
                   const Statistics& statistics, ScanPlan& plan);

}  // namespace traygrid::fbp
