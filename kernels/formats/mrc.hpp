// Reads MRC and CCP4 maps, stacks and tilt series, including those that older programs wrote loosely.
#pragma once

#include <memory>
#include <string>

#include "kernels/formats/image_stack.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

struct MrcFile {
  // Columns run along X, rows along Y and images along Z, in whichever order the file stores them.
  std::shared_ptr<const ImageStack> stack;
  double pixel_angstroms = 0;      // Along X; 0 if the file does not say.
  std::uint64_t header_bytes = 0;  // With the extended header.
  std::uint64_t image_bytes = 0;   // 0 if the images do not lie one after another.
};

// Whether the file starts with a plausible header. Many have no "MAP " mark to go by.
bool looks_like_mrc(const Source& source);

// The lines of text in the header, which a file that `looks_like_mrc` has, oldest first.
std::vector<std::string> read_mrc_labels(const Source& source);

// Throws bad_input for a file that is not MRC, is cut short, or holds anything but real numbers.
MrcFile open_mrc(const Files& files, const std::string& name);

}  // namespace traygrid
