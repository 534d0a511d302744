// An even sample of the pairs of crystals: one, drawn by lot, of every `stride`. To number the pairs, each
// crystal is paired with the half of the list that follows it, going round.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/apps/pet/scan/crystals.hpp"

namespace traygrid::pet {

struct PairSample {
  // A sample with at least so many pairs, or else with all.
  static PairSample of_size(std::uint64_t crystals, std::uint64_t pairs) {
    return {crystals, std::max<std::uint64_t>(crystals * (crystals / 2) / pairs, 1)};
  }

  std::uint64_t size() const { return (crystals * (crystals / 2) + stride - 1) / stride; }

  // A few numbers name no pair.
  std::optional<Pair> at(std::uint64_t sample) const {
    const std::uint64_t pair = sample * stride + scramble(sample) % stride;
    const std::uint64_t first = pair / (crystals / 2);
    const std::uint64_t apart = 1 + pair % (crystals / 2);
    const bool is_repeat =
        2 * apart == crystals && first >= apart;  // Of an even number, opposites meet twice.
    if (first >= crystals || is_repeat) return std::nullopt;
    const std::uint64_t second = first + apart - (first + apart < crystals ? 0 : crystals);
    return Pair{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second)};
  }

  // SplitMix64's mixing of bits.
  static std::uint64_t scramble(std::uint64_t number) {
    number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9;
    number = (number ^ number >> 27) * 0x94D049BB133111EB;
    return number ^ number >> 31;
  }

  std::uint64_t crystals = 0;
  std::uint64_t stride = 1;
};

}  // namespace traygrid::pet
