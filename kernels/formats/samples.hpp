// The ways in which files store one pixel.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/kit/files.hpp"

namespace traygrid {

static_assert(std::endian::native == std::endian::little,
              "the formats read and write little-endian values as is");

struct SampleType {
  enum class Kind { unsigned_integer, signed_integer, real };

  Kind kind = Kind::real;
  std::size_t bytes = 4;  // 1 (integers only), 2, 4 or 8.
  bool big_endian = false;
};

// Fills `values` from the start of `stored`, which may be the last bytes of `values` themselves.
void decode_samples(SampleType type, std::span<const std::byte> stored, std::span<float> values);

// Fills `values` from the samples at `offset` in `source`.
void read_samples(SampleType type, const Source& source, std::uint64_t offset, std::span<float> values);

}  // namespace traygrid
