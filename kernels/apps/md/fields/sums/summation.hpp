// The sums that a device supplies. Lengths are in steps of the grid, and axes are plane, row and column.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/apps/md/fields/sums/constants.h"
#include "kernels/devices/device.hpp"

namespace traygrid::md::fields {

// In one call. Single precision would blur the sum of many more.
constexpr std::size_t most_batch_terms = 1 << 17;

inline int divide_up(int total, int parts) { return (total + parts - 1) / parts; }

// On a GPU, two float4.
struct PlacedTerm {
  std::array<float, 3> center{};
  float weight = 0;
  std::array<float, 3> powers{};  // Whole numbers.
  float scale = 1;                // A step, in widths.
};

// A box of points with whole coordinates. Its values are [plane][row][column].
struct Patch {
  std::array<int, 3> first{};
  std::array<int, 3> size{};
};

// Whether a Gaussian term counts anywhere in the patch.
inline bool reaches(const PlacedTerm& term, const Patch& patch) {
  float squared = 0;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    const float half = static_cast<float>(patch.size[axis] - 1) / 2;
    const float beyond = std::abs(term.center[axis] - (static_cast<float>(patch.first[axis]) + half)) - half;
    const float gap = (beyond + std::abs(beyond)) / 2 * term.scale;  // std::max would become a branch.
    squared += gap * gap;
  }
  return squared < GAUSSIAN_REACH * GAUSSIAN_REACH;
}

struct NearCharges;

// Each sum takes at least one term, and overwrites `values`.
class Summation {
 public:
  virtual ~Summation() = default;
  // Σ weight / r, over the terms whose distance r is more than `contact`.
  virtual void coulomb(std::span<const PlacedTerm> terms, const Patch& patch, float contact,
                       std::span<float> values) = 0;
  // The same, less Σ weight erf(3 r / cutoff) / r over all terms. So only those within the cutoff count.
  virtual void near_coulomb(const NearCharges& charges, const Patch& patch, float contact,
                            std::span<float> values) = 0;
  // Σ weight Π u^power exp(-u²), with a factor for each axis, in which u = (point - center) scale.
  virtual void gaussians(std::span<const PlacedTerm> terms, const Patch& patch, std::span<float> values) = 0;
};

// Of Coulomb terms at points, in one launch on a GPU: few enough that a desktop does not freeze.
constexpr std::int64_t usual_launch_evaluations = std::int64_t{1} << 32;

// The device must outlive it.
std::unique_ptr<Summation> make_summation(Device& device,
                                          std::int64_t launch_evaluations = usual_launch_evaluations);

}  // namespace traygrid::md::fields
