// The options of `fbp`.
#pragma once

#include <optional>
#include <vector>

#include "common/base/app_description.hpp"
#include "kernels/fbp/reconstruction/reconstructor.hpp"
#include "kernels/fbp/scan/scan.hpp"

namespace traygrid::fbp {

AppDescription describe_fbp();

enum class Format { mrc, tiff, h5 };
enum class Choice { automatic, yes, no };

// The options other than those that make up the scan.
struct Options {
  Range rows;  // After binning. With trials, the one that they share.
  // Columns of the detector, before binning. With neither, the centre is to be found.
  std::optional<double> center;
  std::vector<double> trials;
  std::optional<double> paganin_pixels;  // The length of phase retrieval's filter, after binning.
  bool rings = false;
  Filter filter = Filter::ramp;
  Method method = Method::direct;
  Precision precision = Precision::fast;
  Format format = Format::mrc;
  Choice stitch = Choice::automatic;
  Choice pad = Choice::automatic;
};

// Throws bad_input for what does not suit the scan.
Options read_options(const Params& params, const Scan& scan);

}  // namespace traygrid::fbp
