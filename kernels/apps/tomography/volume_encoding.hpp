// The rounds that turn the slabs of floats into 16-bit voxels, or into OME-Zarr. They follow the
// reconstruction, because only then is the range of all values known. They never open the scan.
#pragma once

#include "kernels/apps/tomography/series.hpp"
#include "kernels/apps/tomography/volume_layout.hpp"

namespace traygrid::fbp {

// Plans the first of the rounds. `values` are the least and the greatest in the slabs.
void begin_encoding(VolumeLayout layout, int slab_rows, ValueRange values, ScanPlan& plan);

// Publishes what the last round has made, and plans the next, if there is one.
void continue_encoding(const Encoding& last, ScanPlan& plan);

// Computes a pack of any of the rounds.
void encode(const Order& order, ScanFiles& files, int threads);

// Gives nothing unless these rounds make the file.
std::optional<bool> encoded_files_agree(const std::string& name, const Source& one, const Source& other);

}  // namespace traygrid::fbp
