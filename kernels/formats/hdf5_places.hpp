// Where in its file a dataset's values lie. Callers hold `lock_hdf5`.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "kernels/formats/hdf5_dataset.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid {

// The dataset as a stack that is read without the library, and so by many threads at once. Null unless it
// lies in one piece, as numbers of a common type.
std::shared_ptr<const ImageStack> as_raw_stack(const Files& files, const Hdf5Dataset& dataset, Shape shape);

// These are the offsets and sizes of the chunks that have been looked up, by their first indices.
using ChunkPlaces = std::map<std::array<hsize_t, 3>, std::pair<haddr_t, hsize_t>>;

// As ImageStack::locate, for a dataset of three dimensions in not too many chunks.
bool locate_chunks(const Hdf5Dataset& dataset, Range slow, Range middle, ChunkPlaces& known,
                   std::vector<FileExtent>& extents);

}  // namespace traygrid
