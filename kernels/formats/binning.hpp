#pragma once

#include <memory>

#include "kernels/formats/image_stack.hpp"

namespace traygrid {

// How many pixels are averaged into one.
struct Binning {
  int rows = 1;
  int columns = 1;
};

// The last rows and columns are left out if they fill no bin. There must be enough for one.
std::shared_ptr<const ImageStack> bin_images(std::shared_ptr<const ImageStack> stack, Binning binning);

}  // namespace traygrid
