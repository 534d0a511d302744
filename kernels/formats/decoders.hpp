// Undoes the fast compressions that detectors write. Each function throws bad_input for damaged bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace traygrid {

using Packed = std::span<const std::uint8_t>;
using Unpacked = std::vector<std::uint8_t>;

Unpacked decode_lzf(Packed bytes);
Unpacked decode_zstandard(Packed bytes);

// Blocks of LZ4, framed as by HDF5's filter of that name.
Unpacked decode_lz4(Packed bytes);

// A chunk of Blosc 1, with any of its codecs but Snappy.
Unpacked decode_blosc(Packed bytes);

struct Bitshuffle {
  enum class Codec : unsigned { none = 0, lz4 = 2, zstandard = 3 };

  std::size_t value_bytes = 0;
  std::size_t block_values = 0;  // 0 for the default. A compressed chunk states its own.
  Codec codec = Codec::none;
};

Unpacked decode_bitshuffle(Packed bytes, Bitshuffle layout);

}  // namespace traygrid
