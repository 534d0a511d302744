#pragma once

namespace traygrid {

// Lets the HDF5 library read LZF, Blosc, LZ4, bitshuffle and Zstandard without plug-ins. The caller holds
// `lock_hdf5`.
void register_hdf5_filters();

}  // namespace traygrid
