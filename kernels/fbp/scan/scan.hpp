// A scan as the user's files and options give it. Opening one reads headers, angles and a few lines of
// pixels.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/params.hpp"
#include "kernels/files.hpp"
#include "kernels/formats/binning.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

inline constexpr double angstroms_per_um = 1e4;

struct Scan {
  std::shared_ptr<const ImageStack> projections;  // One image for each view.
  std::shared_ptr<const ImageStack> flats;        // Null if the projections are line integrals already.
  std::shared_ptr<const ImageStack> darks;        // May be null.
  std::vector<double> angles;                     // Of each view, in radians.
  double pixel_angstroms = 0;                     // 0 if unknown.
  std::vector<std::string> files;                 // All that it is read from.
  std::vector<std::string> warnings;              // Of what may have been misread.
  Shape detector;                                 // Of the projections before they were binned.
  Binning binning;

  // Between positions on the detector and in the binned images, both with the first pixel's middle at 0.
  double binned_column(double column) const { return (column - first_middle()) / binning.columns; }
  double detector_column(double column) const { return column * binning.columns + first_middle(); }
  double first_middle() const { return (binning.columns - 1) / 2.0; }
};

// From the parameters scan, angles, flat, dark, bin and pixel-size. Throws bad_input for whatever does not
// fit together. `files` must outlive the scan.
Scan open_scan(const Params& params, const Files& files);

}  // namespace traygrid::fbp
