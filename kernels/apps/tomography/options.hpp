// The options of `fbp`.
#pragma once

#include <optional>
#include <vector>

#include "common/base/params.hpp"
#include "kernels/apps/tomography/iterative/solving.hpp"
#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"
#include "kernels/apps/tomography/scan/scan.hpp"
#include "kernels/apps/tomography/volume_layout.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::fbp {

tg::Description describe_fbp();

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
  Region region;  // It counts binned pixels.
  Storage storage;
  Choice stitch = Choice::automatic;
  Choice pad = Choice::automatic;
  std::optional<Solving> solving;  // It is set if the method iterates.
  Choice bound = Choice::automatic;
};

// Throws bad_input for what does not suit the scan.
Options read_options(const Params& params, const Scan& scan);

}  // namespace traygrid::fbp
