// The bits hold groups of atoms. A group is one atom's place in the frame's bounding box, a flag, and a run
// of atoms that are each a short step from the one before. If the flag is set, five more bits give a new
// length for runs, and say whether later steps take a bit more or less. The three integers of a place or a
// step are the digits of one number.
#include "kernels/formats/molecules/readers/xtc_compression.hpp"

#include <algorithm>
#include <bit>

namespace traygrid::md {
namespace {

__extension__ using Wide = unsigned __int128;
using Triple = std::array<std::int64_t, 3>;

// The format's table of how many values a step may have along an axis, for each number of bits: about
// 2^(bits/3).
constexpr int least_step_bits = 9;
constexpr std::array<std::int64_t, 64> step_ranges{
    8,       10,      12,      16,      20,      25,      32,       40,       50,      64,      80,
    101,     128,     161,     203,     256,     322,     406,      512,      645,     812,     1024,
    1290,    1625,    2048,    2580,    3250,    4096,    5060,     6501,     8192,    10321,   13003,
    16384,   20642,   26007,   32768,   41285,   52015,   65536,    82570,    104031,  131072,  165140,
    208063,  262144,  330280,  416127,  524287,  660561,  832255,   1048576,  1321122, 1664510, 2097152,
    2642245, 3329021, 4194304, 5284491, 6658042, 8388607, 10568983, 13316085, 16777216};
constexpr std::int64_t most_joint_range = 0xFFFFFF;  // In a larger box, each axis has bits of its own.

class Bits {
 public:
  explicit Bits(std::span<const std::byte> bytes) : bytes_(bytes) {}

  bool has_run_out() const { return next_ > bytes_.size(); }

  // At most 32, the highest first.
  std::uint32_t take(int count) {
    for (; held_ < count; held_ += 8, ++next_)
      store_ = store_ << 8 | (next_ < bytes_.size() ? std::to_integer<std::uint64_t>(bytes_[next_]) : 0);
    held_ -= count;
    return static_cast<std::uint32_t>(store_ >> held_ & ((std::uint64_t{1} << count) - 1));
  }

  Triple take_digits(int count, const Triple& ranges) {
    return count <= 64 ? take_digits_in<std::uint64_t>(count, ranges) : take_digits_in<Wide>(count, ranges);
  }

 private:
  // The number's lowest byte comes first.
  template <typename Number>
  Triple take_digits_in(int count, const Triple& ranges) {
    Number number = 0;
    for (int shift = 0; shift < count; shift += 8)
      number |= Number{take(std::min(8, count - shift))} << shift;
    Triple digits{};
    for (const int axis : {2, 1}) {
      digits[axis] = static_cast<std::int64_t>(number % static_cast<Number>(ranges[axis]));
      number /= static_cast<Number>(ranges[axis]);
    }
    digits[0] = static_cast<std::uint32_t>(number);
    return digits;
  }

  std::span<const std::byte> bytes_;
  std::size_t next_ = 0;
  std::uint64_t store_ = 0;
  int held_ = 0;
};

int bit_width(Wide number) {
  int width = 0;
  for (; number != 0; number >>= 1) ++width;
  return width;
}

class Box {
 public:
  explicit Box(const XtcPacking& packing) {
    for (int axis = 0; axis < 3; ++axis) {
      least_[axis] = packing.least[axis];
      ranges_[axis] = packing.greatest[axis] - least_[axis] + 1;
    }
    if (is_sound() && std::ranges::max(ranges_) <= most_joint_range)
      joint_bits_ = bit_width(static_cast<Wide>(ranges_[0] * ranges_[1]) * static_cast<Wide>(ranges_[2]));
  }

  bool is_sound() const { return std::ranges::min(ranges_) > 0 && std::ranges::max(ranges_) <= UINT32_MAX; }

  Triple take_place(Bits& bits) const {
    Triple place = joint_bits_ > 0 ? bits.take_digits(joint_bits_, ranges_) : Triple{};
    for (int axis = 0; axis < 3; ++axis) {
      if (joint_bits_ == 0) place[axis] = bits.take(bit_width(ranges_[axis]));
      place[axis] += least_[axis];
    }
    return place;
  }

 private:
  Triple least_{};
  Triple ranges_{};
  int joint_bits_ = 0;
};

Triple take_step(Bits& bits, int step_bits, Triple from) {
  const std::int64_t range = step_ranges[step_bits - least_step_bits];
  const Triple step = bits.take_digits(step_bits, {range, range, range});
  for (int axis = 0; axis < 3; ++axis) from[axis] += step[axis] - range / 2;
  return from;
}

Position scaled_position(const Triple& place, double unit) {
  const auto scale = [&](int axis) { return static_cast<float>(static_cast<double>(place[axis]) * unit); };
  return {scale(0), scale(1), scale(2)};
}

}  // namespace

std::optional<std::vector<Position>> unpack_xtc(const XtcPacking& packing, std::span<const std::byte> bytes,
                                                std::size_t atoms) {
  const Box box(packing);
  if (!box.is_sound()) return std::nullopt;
  Bits bits(bytes);
  std::vector<Position> positions;
  positions.reserve(atoms);
  std::int64_t step_bits = packing.step_bits;
  for (int run = 0; positions.size() < atoms && !bits.has_run_out();) {
    Triple place = box.take_place(bits);
    positions.push_back(scaled_position(place, packing.unit));
    int change = 0;
    if (bits.take(1) == 1) {
      const auto code = static_cast<int>(bits.take(5));
      run = code / 3;
      change = code % 3 - 1;
    }
    const bool has_range =
        step_bits >= least_step_bits && step_bits - least_step_bits < std::ssize(step_ranges);
    if (run > 0 && !has_range) return std::nullopt;
    for (int step = 0; step < run; ++step) {
      place = take_step(bits, static_cast<int>(step_bits), place);
      positions.push_back(scaled_position(place, packing.unit));
      // A group's first two atoms are stored the other way round, which shortens the steps within water.
      if (step == 0) std::swap(positions.back(), positions[positions.size() - 2]);
    }
    step_bits += change;
  }
  if (positions.size() != atoms || bits.has_run_out()) return std::nullopt;
  return positions;
}

}  // namespace traygrid::md
