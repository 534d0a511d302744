// Reads grey TIFF and BigTIFF images: 8 to 64 bits, integer or real, in strips or tiles, compressed or not.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/formats/image_stack.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

bool looks_like_tiff(const Source& source);

// The pages of all the files, in order, without thumbnails. Throws bad_input, naming the file, if one is cut
// short or differs in size. No file is kept open, so `files` must outlive the stack.
std::shared_ptr<const ImageStack> open_tiffs(const Files& files, std::vector<std::string> names);

}  // namespace traygrid
