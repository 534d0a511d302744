// The options of `fbp`.
#pragma once

#include <optional>
#include <vector>

#include "common/base/params.hpp"
#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"
#include "kernels/apps/tomography/scan/scan.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::fbp {

tg::Description describe_fbp();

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
