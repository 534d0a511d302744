// Floats in about half their bytes, for spectra that travel. Neighbours share a scale, so each is right to
// 2⁻¹⁶ of the largest among them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace traygrid::cryoem {

struct Rounded {
  struct Block {
    static constexpr std::size_t size = 32;

    float scale = 0;
    std::array<std::int16_t, size> values{};
  };
  static constexpr double bytes_a_float = static_cast<double>(sizeof(Block)) / Block::size;

  std::uint64_t count = 0;
  std::vector<Block> blocks;

  static Rounded of(std::span<const float> floats);
  std::vector<float> floats() const;
};

// Measures how far apart two runs' values are.
class Distance {
 public:
  void add(const Rounded& one, const Rounded& other);
  // The tolerance is a share of their L2 norm.
  bool is_within(double tolerance) const { return squared_errors_ <= tolerance * tolerance * squares_; }

 private:
  double squared_errors_ = 0;
  double squares_ = 0;
};

}  // namespace traygrid::cryoem
