// The options of `fbp`.
#pragma once

#include <optional>

#include "common/base/app_description.hpp"
#include "kernels/fbp/reconstruction/reconstructor.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

AppDescription describe_fbp();

enum class Format { mrc, tiff, h5 };

// The options other than those that make up the scan.
struct Options {
  Range rows;
  std::optional<double> center;
  Filter filter = Filter::ramp;
  Format format = Format::mrc;
};

// Throws bad_input for what does not suit a scan of this shape.
Options read_options(const Params& params, Shape scan);

}  // namespace traygrid::fbp
