// Images that lie in a file as plain samples, one after another.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/samples.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

// The first sample is at `offset`. The caller has made sure that the file is long enough.
std::shared_ptr<const ImageStack> open_raw_stack(const Files& files, const std::string& name,
                                                 std::uint64_t offset, Shape shape, SampleType type);

}  // namespace traygrid
