#include "kernels/apps/pet/attenuation.hpp"

#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/pet/engine/ray.hpp"
#include "kernels/formats/nifti.hpp"

namespace traygrid::pet {
namespace {

constexpr float water_per_mm = 0.0096F;
// Bone is below this per millimetre, and soft tissue is above it per centimetre.
constexpr float least_per_cm = 4 * water_per_mm;
constexpr float most_per_cm = 2;  // Lead has 1.7.

// Half of all the attenuation is in voxels with less than this.
float typical_coefficient(Image values) {
  std::erase(values, 0.0F);
  std::ranges::sort(values);
  double rest = std::accumulate(values.begin(), values.end(), 0.0) / 2;
  const auto middle = std::ranges::find_if(values, [&](float value) { return (rest -= value) <= 0; });
  return middle == values.end() ? 0 : *middle;
}

void make_per_mm(Image& values, const std::string& name, const std::string& unit,
                 std::vector<std::string>& warnings) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw bad_input("{} has voxels that are not numbers: set them to 0", name);
  const auto [lowest, highest] = std::ranges::minmax(values);
  for (float& value : values) value = std::max(value, 0.0F);  // Interpolation leaves small negative ones.
  const float typical = typical_coefficient(values);
  if (typical == 0 || typical > most_per_cm || lowest < -highest / 2 || (unit == "auto" && typical == 1)) {
    throw bad_input(
        "{} has values from {:g} to {:g}, but an attenuation map has {} per millimetre in water: convert a "
        "CT "
        "image or a mask to coefficients at 511 keV",
        name, lowest, highest, water_per_mm);
  }
  if (unit == "mm" || (unit == "auto" && typical < least_per_cm)) return;
  for (float& value : values) value /= 10;
  if (unit == "cm") return;
  warnings.push_back(
      fmt::format("the typical value in {} is {:.3g}, so it was read as attenuation per centimetre; "
                  "--attenuation-unit mm "
                  "turns this off",
                  name, typical));
}

// The place in the scanner of a place in the map, which is counted in voxels from the first.
Vector place_in_scanner(const NiftiVolume& volume, const Vector& index) {
  const auto& [x, y, z] = volume.steps_mm;
  return volume.first_mm + index[0] * x + index[1] * y + index[2] * z;
}

Vector middle_index(const NiftiVolume& volume) {
  const auto half = [&](int axis) { return static_cast<float>(volume.size[axis] - 1) / 2; };
  return {half(0), half(1), half(2)};
}

AttenuationGrid grid_of(const NiftiVolume& volume, const std::string& name) {
  const auto& [x, y, z] = volume.steps_mm;
  const float voxel_volume = dot(x, cross(y, z));
  const Vector middle = place_in_scanner(volume, middle_index(volume));
  if (!std::isnormal(voxel_volume) || std::abs(voxel_volume) < 1e-9F || !std::isfinite(length(middle)))
    throw bad_input("{} does not say how large its voxels are: set its affine, in millimetres", name);
  const float inverse = 1 / voxel_volume;
  return {volume.size, middle, {inverse * cross(y, z), inverse * cross(z, x), inverse * cross(x, y)}};
}

// A map in another frame, such as a CT scanner's, would correct nothing, or the wrong lines.
void check_place(const NiftiVolume& volume, std::span<const Crystal> crystals, const std::string& name) {
  const Box scanner = box_around(crystals);
  double all = 0;
  double beside = 0;  // In the slices that the crystals span.
  double within = 0;
  for (int voxel = 0; voxel < std::ssize(volume.voxels); ++voxel) {
    const int row = voxel / volume.size[0];
    const int slice = row / volume.size[1];
    const Vector place =
        place_in_scanner(volume, {static_cast<float>(voxel % volume.size[0]),
                                  static_cast<float>(row % volume.size[1]), static_cast<float>(slice)});
    const auto spans = [&](int axis) {
      const float slack = length(volume.steps_mm[2]) / 2;
      return scanner.low[axis] - slack <= place[axis] && place[axis] <= scanner.high[axis] + slack;
    };
    all += volume.voxels[voxel];
    beside += spans(2) ? volume.voxels[voxel] : 0;
    within += spans(0) && spans(1) && spans(2) ? volume.voxels[voxel] : 0;
  }
  if (beside < all / 100 || within < beside / 2) {
    throw bad_input(
        "the matter in {} lies outside the scanner: its affine must give the millimetres of the crystal map, "
        "as "
        "that of image.nii does",
        name);
  }
}

}  // namespace

AttenuationMap read_attenuation(const Files& files, const std::string& name, const std::string& unit,
                                std::span<const Crystal> crystals, std::vector<std::string>& warnings) {
  NiftiVolume volume = read_nifti(files, name);
  make_per_mm(volume.voxels, name, unit, warnings);
  if (volume.first_mm == Vector{}) {
    volume.first_mm = -1 * place_in_scanner(volume, middle_index(volume));
    warnings.push_back(fmt::format(
        "{} gives no position, so its middle was put at the scanner's origin; an offset in its affine turns "
        "this off",
        name));
  }
  const AttenuationGrid grid = grid_of(volume, name);
  check_place(volume, crystals, name);
  return {grid, std::move(volume.voxels)};
}

double transmission(const AttenuationGrid& grid, std::span<const float> per_mm, const Line& line) {
  const auto in_voxels = [&](const Vector& place) {
    const auto& [x, y, z] = grid.voxels_per_mm;
    const Vector step = place - grid.middle_mm;
    return Vector{dot(x, step), dot(y, step), dot(z, step)};
  };
  const Line inside{in_voxels(line.from), in_voxels(line.to)};
  const auto ray = trace(inside, {grid.size, {1, 1, 1}});
  if (!ray) return 1;

  const std::array strides{1, grid.size[0], grid.size[0] * grid.size[1]};
  const int across = u_axis(ray->axis);
  const int up = v_axis(ray->axis);
  float sum = 0;
  for (int plane = ray->first; plane < ray->end; ++plane) {
    const auto at = [&](int u, int v) {
      const bool is_inside = u >= 0 && u < grid.size[across] && v >= 0 && v < grid.size[up];
      return is_inside ? per_mm[plane * strides[ray->axis] + u * strides[across] + v * strides[up]] : 0;
    };
    const float u = ray->u + ray->du * static_cast<float>(plane);
    const float v = ray->v + ray->dv * static_cast<float>(plane);
    const int column = static_cast<int>(u + 2) - 2;  // A ray stays within one voxel of the grid.
    const int row = static_cast<int>(v + 2) - 2;
    const float right = u - static_cast<float>(column);
    const float far = v - static_cast<float>(row);
    sum += (1 - far) * ((1 - right) * at(column, row) + right * at(column + 1, row)) +
           far * ((1 - right) * at(column, row + 1) + right * at(column + 1, row + 1));
  }
  return std::exp(-sum * ray->step_mm * length(line.to - line.from) / length(inside.to - inside.from));
}

}  // namespace traygrid::pet
