#include "kernels/apps/cryoem/maps/rounded.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::cryoem {

Rounded Rounded::of(std::span<const float> floats) {
  constexpr float steps = INT16_MAX;
  Rounded rounded{floats.size(), std::vector<Block>((floats.size() + Block::size - 1) / Block::size)};
  for (Block& block : rounded.blocks) {
    std::array<float, Block::size> own{};
    const std::size_t count = std::min(Block::size, floats.size());
    std::ranges::copy(floats.first(count), own.begin());
    floats = floats.subspan(count);
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (const float value : own) largest = std::max(largest, std::abs(value));
    block.scale = largest / steps;
    const float factor = std::isnormal(block.scale) ? 1 / block.scale : 0;
    for (std::size_t i = 0; i < Block::size; ++i)
      block.values[i] = static_cast<std::int16_t>(own[i] * factor + std::copysign(0.499F, own[i]));
  }
  return rounded;
}

std::vector<float> Rounded::floats() const {
  std::vector<float> floats(blocks.size() * Block::size);
  for (float* own = floats.data(); const Block& block : blocks) {
#pragma omp simd
    for (std::size_t i = 0; i < Block::size; ++i) own[i] = block.scale * static_cast<float>(block.values[i]);
    own += Block::size;
  }
  floats.resize(std::min<std::size_t>(count, floats.size()));
  return floats;
}

void Distance::add(const Rounded& one, const Rounded& other) {
  const std::vector<float> ours = one.floats();
  const std::vector<float> theirs = other.floats();
  if (ours.size() != theirs.size()) squared_errors_ = NAN;
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    squared_errors_ += std::pow(double{ours[i]} - theirs[i], 2);
    squares_ += double{ours[i]} * theirs[i];
  }
}

}  // namespace traygrid::cryoem
