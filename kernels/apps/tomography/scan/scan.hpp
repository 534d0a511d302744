// A scan as the user's files and options give it. Opening one reads headers, angles and a few lines of
// pixels.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/params.hpp"
#include "kernels/apps/tomography/scan/recording.hpp"
#include "kernels/apps/tomography/scan/turning.hpp"
#include "kernels/formats/binning.hpp"
#include "kernels/formats/image_stack.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::fbp {

inline constexpr double angstroms_per_um = 1e4;

// How the images are to be read. The first plan step decides it.
struct Reading {
  double axis_degrees = 0;
  bool interpolates_flats = false;
  std::vector<int> spoilt_flats;  // Both are in ascending order.
  std::vector<int> spoilt_darks;
};

struct Scan {
  std::shared_ptr<const ImageStack> projections;  // One image for each view.
  std::shared_ptr<const ImageStack> flats;        // May be null.
  std::shared_ptr<const ImageStack> darks;        // May be null.
  std::vector<double> angles;                     // Of each view, in radians.
  Setting setting;                                // Its pixels are those before binning.
  std::vector<std::string> files;                 // All that it is read from.
  std::vector<std::string> warnings;              // They say what was made of the input.
  Shape detector;                                 // Of the projections before they were binned.
  Binning binning;

  float air = 0;  // Without flats, what the open beam reads; 0 if the projections are line integrals already.
  // How many views came before each flat. If the file does not say, this is a guess: half before, half after.
  std::vector<int> flat_places;
  bool are_flat_places_known = false;
  bool interpolates_flats = false;
  double axis_degrees = 0;  // As `Turning` takes it.
  bool screens_images = true;
  bool despeckles = true;

  bool takes_logarithm() const { return flats || air > 0; }
  Turning turning() const { return {projections->shape(), axis_degrees}; }
  // These two are after turning.
  Shape shape() const { return turning().shape(); }
  Shape upright_detector() const { return Turning(detector, axis_degrees).shape(); }

  // The runs of flats that were taken together.
  std::vector<Range> flat_sets() const;
  void keep_flats(const std::vector<int>& kept);
  void adopt(const Reading& reading);
  // The same with only a few flats and darks, which is enough for a look at some views.
  Scan with_few_fields() const;

  // Between positions on the detector and in the binned images, both with the first pixel's middle at 0.
  double binned_column(double column) const { return (column - first_middle()) / binning.columns; }
  double detector_column(double column) const { return column * binning.columns + first_middle(); }
  double first_middle() const { return (binning.columns - 1) / 2.0; }
};

// Reads --bin. Throws bad_input if that does not suit the detector.
Binning read_binning(const Params& params, Shape detector);

// Throws bad_input for whatever does not fit together. `files` must outlive the scan.
Scan open_scan(const Params& params, const Files& files);

}  // namespace traygrid::fbp
