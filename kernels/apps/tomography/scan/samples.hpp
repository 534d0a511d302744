// Small samples of a scan.
#pragma once

#include <vector>

#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

// Up to eight rows, spread over one image, as [row][column]. Values that are not finite become 0.
std::vector<float> sample_rows(const ImageStack& stack, int image);

}  // namespace traygrid::fbp
