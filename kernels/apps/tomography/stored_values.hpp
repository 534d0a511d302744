// Turns the volume's values into the numbers that its files hold.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/apps/tomography/volume_layout.hpp"

namespace traygrid::fbp {

// A range that holds all of `values`, with ends so round that the compute paths' rounding seldom moves them.
ValueRange rounded_outward(ValueRange values);

// Spreads 0 to 65,535 over the range. Nine digits state the scale exactly.
ValueScale scale_spanning(ValueRange range);

struct Tally {
  Statistics stored;
  std::uint64_t clipped = 0;

  void merge(const Tally& other) {
    stored.merge(other.stored);
    clipped += other.clipped;
  }
};

// Replaces each value with the nearest number that can be stored for it. Floats stay as they are.
Tally quantise(std::span<float> values, const VolumeFacts& facts, int threads);

// Writes such numbers, or means of them, as the volume's type.
void append_stored(Outputs& outputs, const std::string& file, std::span<const float> numbers,
                   const VolumeFacts& facts, int threads);

}  // namespace traygrid::fbp
