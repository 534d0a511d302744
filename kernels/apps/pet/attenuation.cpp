#include "kernels/apps/pet/attenuation.hpp"

#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/pet/engine/ray.hpp"
#include "kernels/formats/nifti.hpp"

namespace traygrid::pet {
namespace {

constexpr float water_per_mm = 0.0096F;
constexpr float most_per_cm = 2;  // Lead has 1.7.

// The typical coefficients that tell a map's unit: from lung to dense bone, and from fat to dense bone.
constexpr std::pair usual_per_mm{0.002F, 0.025F};
constexpr std::pair usual_per_cm{0.06F, 0.25F};

bool is_within(float value, std::pair<float, float> range) {
  return range.first <= value && value <= range.second;
}

// A CT image has air at -1000, and something at least as dense as fat.
bool looks_like_ct(const Image& values) {
  const auto air = std::ranges::count_if(values, [](float value) { return is_within(value, {-1100, -900}); });
  return air > std::ssize(values) / 100 && std::ranges::max(values) > -200;
}

// The two straight lines of Carney and others (2006) for 120 kV: mixtures of air and water, then of water and
// bone. Air is set to nothing, since its noise would add up along a line.
float per_mm_of_hounsfield(float units) {
  constexpr float densest_air = -950;
  constexpr float densest_soft_tissue = 47;
  if (units < densest_air) return 0;
  const float above_air = units + 1000;
  return units < densest_soft_tissue ? water_per_mm / 1000 * above_air : 5.1e-6F * above_air + 4.71e-3F;
}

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
  const auto tell = [&](std::string_view reading) {
    if (unit == "auto")
      warnings.push_back(
          fmt::format("{} has values from {:.3g} to {:.4g}, so it was read as {}; --attenuation-unit "
                      "says otherwise",
                      name, lowest, highest, reading));
  };
  if (unit == "hu" || (unit == "auto" && looks_like_ct(values))) {
    if (lowest > -200)
      throw bad_input("{} has no value below {:g}, but air has -1000 Hounsfield units: rescale it", name,
                      lowest);
    std::ranges::transform(values, values.begin(), per_mm_of_hounsfield);
    return tell("a CT image in Hounsfield units, taken at 120 kV");
  }
  for (float& value : values) value = std::max(value, 0.0F);  // Interpolation leaves small negative ones.
  const float typical = typical_coefficient(values);
  if (typical == 0 || typical > most_per_cm || lowest < -highest / 2) {
    throw bad_input(
        "{} has values from {:g} to {:g}, but an attenuation map has {} per millimetre in water: convert a "
        "CT image to Hounsfield units, or to coefficients at 511 keV",
        name, lowest, highest, water_per_mm);
  }
  if (unit == "mm" || (unit == "auto" && is_within(typical, usual_per_mm))) return;
  if (unit == "auto" && !is_within(typical, usual_per_cm)) {
    throw bad_input(
        "the typical value in {} is {:.3g}, but water has {} per millimetre and {:.2g} per centimetre: give "
        "--attenuation-unit, or convert a mask or densities to coefficients at 511 keV",
        name, typical, water_per_mm, 10 * water_per_mm);
  }
  for (float& value : values) value /= 10;
  tell("attenuation per centimetre");
}

// The place in the scanner of a place in the map, which is counted in voxels from the first.
Vector place_in_scanner(const NiftiVolume& volume, const Vector& index) {
  const auto& [x, y, z] = volume.steps_mm;
  return volume.first_mm + index[0] * x + index[1] * y + index[2] * z;
}

std::array<int, 3> index_of(const NiftiVolume& volume, int voxel) {
  const int row = voxel / volume.size[0];
  return {voxel % volume.size[0], row % volume.size[1], row / volume.size[1]};
}

Vector middle_index(const NiftiVolume& volume) {
  const auto half = [&](int axis) { return static_cast<float>(volume.size[axis] - 1) / 2; };
  return {half(0), half(1), half(2)};
}

float signed_voxel_volume(const NiftiVolume& volume) {
  const auto& [x, y, z] = volume.steps_mm;
  return dot(x, cross(y, z));
}

void check_voxels(const NiftiVolume& volume, const std::string& name) {
  const float voxel_volume = std::abs(signed_voxel_volume(volume));
  const Vector middle = place_in_scanner(volume, middle_index(volume));
  if (!std::isnormal(voxel_volume) || voxel_volume < 1e-6F || !std::isfinite(length(middle)))
    throw bad_input("{} does not say how large its voxels are: set its affine, in millimetres", name);
}

AttenuationGrid grid_of(const NiftiVolume& volume) {
  const auto& [x, y, z] = volume.steps_mm;
  const Vector middle = place_in_scanner(volume, middle_index(volume));
  const float inverse = 1 / signed_voxel_volume(volume);
  return {volume.size, middle, {inverse * cross(y, z), inverse * cross(z, x), inverse * cross(x, y)}};
}

// A map in another frame, such as a CT scanner's, would correct nothing, or the wrong lines.
void check_place(const NiftiVolume& volume, std::span<const Crystal> crystals, const std::string& name) {
  const Box scanner = box_around(crystals);
  double all = 0;
  double beside = 0;  // In the slices that the crystals span.
  double within = 0;
  for (int voxel = 0; voxel < std::ssize(volume.voxels); ++voxel) {
    const auto [x, y, z] = index_of(volume, voxel);
    const Vector place =
        place_in_scanner(volume, {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
    const auto spans = [&](int axis) {
      const float slack = length(volume.steps_mm[2]) / 2;
      return scanner.low[axis] - slack <= place[axis] && place[axis] <= scanner.high[axis] + slack;
    };
    all += volume.voxels[voxel];
    beside += spans(2) ? volume.voxels[voxel] : 0;
    within += spans(0) && spans(1) && spans(2) ? volume.voxels[voxel] : 0;
  }
  if (all == 0) throw bad_input("{} holds nothing but air: is it the attenuation map?", name);
  if (beside < all / 100 || within < beside / 2) {
    throw bad_input(
        "the matter in {} lies outside the scanner: its affine must give the millimetres of the crystal map, "
        "as "
        "that of image.nii does",
        name);
  }
}

// Every worker fetches the map, and every pair of crystals is followed through it. So the air around the
// matter is cut off, and voxels are joined as long as they stay within `finest_mm`.
NiftiVolume reduced(const NiftiVolume& volume, float finest_mm) {
  std::array<int, 3> low = volume.size;
  std::array<int, 3> high{};
  for (int voxel = 0; voxel < std::ssize(volume.voxels); ++voxel) {
    if (volume.voxels[voxel] == 0) continue;
    const auto index = index_of(volume, voxel);
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], index[axis]);
      high[axis] = std::max(high[axis], index[axis]);
    }
  }
  NiftiVolume small;
  std::array<int, 3> joined{};
  Vector first{};
  for (int axis = 0; axis < 3; ++axis) {
    const int extent = high[axis] - low[axis] + 1;
    joined[axis] = static_cast<int>(
        std::clamp(finest_mm / length(volume.steps_mm[axis]), 1.0F, static_cast<float>(extent)));
    small.size[axis] = (extent + joined[axis] - 1) / joined[axis];
    small.steps_mm[axis] = static_cast<float>(joined[axis]) * volume.steps_mm[axis];
    first[axis] = static_cast<float>(2 * low[axis] + joined[axis] - 1) / 2;
  }
  small.first_mm = place_in_scanner(volume, first);
  small.voxels.resize(Grid{small.size}.voxels());
  const float share = 1 / static_cast<float>(joined[0] * joined[1] * joined[2]);
  for (int voxel = 0; voxel < std::ssize(volume.voxels); ++voxel) {
    if (volume.voxels[voxel] == 0) continue;
    const auto index = index_of(volume, voxel);
    int target = 0;
    for (int axis = 2; axis >= 0; --axis)
      target = target * small.size[axis] + (index[axis] - low[axis]) / joined[axis];
    small.voxels[target] += share * volume.voxels[voxel];
  }
  return small;
}

}  // namespace

AttenuationMap read_attenuation(const Files& files, const std::string& name, const std::string& unit,
                                std::span<const Crystal> crystals, float pitch_mm,
                                std::vector<std::string>& warnings) {
  NiftiVolume volume = read_nifti(files, name);
  make_per_mm(volume.voxels, name, unit, warnings);
  if (volume.first_mm == Vector{}) {
    volume.first_mm = -1 * place_in_scanner(volume, middle_index(volume));
    warnings.push_back(fmt::format(
        "{} gives no position, so its middle was put at the scanner's origin; an offset in its affine turns "
        "this off",
        name));
  }
  check_voxels(volume, name);
  check_place(volume, crystals, name);
  volume = reduced(volume, pitch_mm / 2);
  return {grid_of(volume), std::move(volume.voxels)};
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
