#include "kernels/apps/cryoem/postprocess/mask.hpp"

#include <algorithm>
#include <numbers>

namespace traygrid::cryoem {
namespace {

constexpr double shape_angstroms = 15;  // A finer mask would itself make the halves agree.
constexpr float surface_share = 0.7F;   // Of the level that parts molecule from solvent.
constexpr double least_blur_pixels = 3;
constexpr double least_blur_angstroms = 5;
// The blurred shape is 1/2 on its surface. The mask falls from 1 to 0 between these two.
constexpr float inner_level = 0.25F;
constexpr float outer_level = 0.01F;

// The level that lies midway between the means of the voxels above it and below it.
float parting_level(const Map& map) {
  constexpr int refinements = 12;
  float level = std::ranges::max(map) / 2;
  for (int done = 0; done < refinements; ++done) {
    std::array<double, 2> sums{};
    std::array<double, 2> counts{1, 1};
    for (const float voxel : map) {
      sums.at(voxel > level ? 1 : 0) += voxel;
      counts.at(voxel > level ? 1 : 0) += 1;
    }
    level = static_cast<float>(sums[0] / counts[0] + sums[1] / counts[1]) / 2;
  }
  return level;
}

}  // namespace

Map mask_of(Engine& engine, const Spectrum& map, const Shells& fsc, const Box& box) {
  const double radius = std::min(box.angstroms() / shape_angstroms, resolved_radius(fsc));
  Map shape = Spectrum(map).filtered(gaussian_pass(box.size, std::max(radius, 2.0))).pixels(engine);
  if (const auto [least, most] = std::ranges::minmax(shape); most < -least)
    std::ranges::transform(shape, shape.begin(), std::negate());
  const float level = surface_share * parting_level(shape);
  for (float& voxel : shape) voxel = voxel > level ? 1 : 0;
  return softened(engine, shape, box);
}

Map softened(Engine& engine, const Map& shape, const Box& box) {
  const double blur_pixels = std::max(least_blur_pixels, least_blur_angstroms / box.pixel_angstroms);
  const double width = box.size / (std::numbers::sqrt2 * std::numbers::pi * blur_pixels);
  Map mask =
      Spectrum::of_map(engine, shape, box.size).filtered(gaussian_pass(box.size, width)).pixels(engine);
  for (float& voxel : mask) voxel = soft_edge(inner_level - voxel, 0, inner_level - outer_level);
  keep_sphere(mask, box.size, box.nyquist());
  return mask;
}

}  // namespace traygrid::cryoem
