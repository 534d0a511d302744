// Activity outside the grid would be ascribed to its edges. The lines that lie nearly square to an axis show
// how far along it the activity reaches.
#include "common/base/error.hpp"
#include "kernels/apps/pet/engine/ray.hpp"
#include "kernels/apps/pet/survey/survey.hpp"

namespace traygrid::pet {
namespace {

constexpr float most_slope = 0.08F;
constexpr double least_share_of_peak = 0.02;  // What scatters from a small source stays below this.
constexpr double least_events = 4;
constexpr double most_missing_share = 0.2;

// Prompts less delayed events, and the noise of the randoms in that.
struct Trues {
  void add(const SampledEvent& event) { ++(event.is_delayed ? delayed : prompts); }
  double count() const { return prompts - delayed; }
  double least_count() const { return count() - 4 * std::sqrt(2 * delayed); }

  double prompts = 0;
  double delayed = 0;
};

float half_extent(const Grid& grid, int axis) {
  return grid.voxel_mm[axis] * static_cast<float>(grid.size[axis]) / 2;
}

// How far from the origin the field of view reaches along each axis.
Vector field_of_view(const Study& study) {
  const auto [low, high] = box_around(study.crystals);
  Vector reach{};
  for (int axis = 0; axis < 3; ++axis)
    reach[axis] = std::max(-low[axis], high[axis]) + (axis == 2 ? 0.5F : -1) * study.setup.pitch_mm;
  return reach;
}

// The grid's own half extent, unless activity lies beyond that.
float reach_of_activity(Events events, const Study& study, int axis) {
  const float bin_mm = study.setup.pitch_mm;
  const float edge_mm = half_extent(study.setup.grid, axis);
  std::map<int, Trues> profile;  // Bin 0 is the first outside the grid.
  for (const SampledEvent& event : events) {
    const auto [from, to] = line_of(study, event.pair);
    const Vector path = to - from;
    if (std::abs(path[axis]) >= most_slope * std::hypot(path[0], path[1])) continue;
    const float beyond_mm = std::abs(from[axis] + to[axis]) / 2 - edge_mm - map_slack_mm;
    profile[static_cast<int>(std::floor(beyond_mm / bin_mm))].add(event);
  }
  double peak = 0;
  for (const auto& [bin, trues] : profile) peak = std::max(peak, trues.count());
  float reach_mm = edge_mm;
  for (const auto& [bin, trues] : profile) {
    if (bin >= 0 && trues.least_count() >= std::max(least_events, least_share_of_peak * peak))
      reach_mm = edge_mm + bin_mm * static_cast<float>(bin + 2);
  }
  return reach_mm;
}

// This happens where the activity is faint and wide, or where panels have no lines square to an axis.
bool misses_many(Events events, const Study& study, const Grid& grid) {
  Trues all;
  Trues missing;
  for (const SampledEvent& event : events) {
    all.add(event);
    if (!trace(line_of(study, event.pair), grid)) missing.add(event);
  }
  return missing.least_count() > std::max(least_events, most_missing_share * all.count());
}

// The grid, with as many more voxels on each side as take it so far.
Grid widened(Grid grid, const Vector& reach_mm) {
  for (int axis = 0; axis < 3; ++axis) {
    const float more = (reach_mm[axis] - half_extent(grid, axis)) / grid.voxel_mm[axis];
    grid.size[axis] += 2 * static_cast<int>(std::clamp<float>(std::ceil(more - 0.25F), 0, longest_side));
  }
  return grid;
}

}  // namespace

void add_margin(Events events, Study& study) {
  Setup& setup = study.setup;
  const Vector farthest = field_of_view(study);
  Vector reach_mm{};
  for (int axis = 0; axis < 3; ++axis)
    reach_mm[axis] = std::min(reach_of_activity(events, study, axis), farthest[axis]);
  Grid grid = widened(setup.grid, reach_mm);
  if (misses_many(events, study, grid)) {
    reach_mm = farthest;
    grid = widened(setup.grid, reach_mm);
  }
  if (grid.size == setup.grid.size) return;
  if (std::ranges::max(grid.size) > longest_side || grid.voxels() > most_voxels) {
    throw bad_input(
        "the activity fills {:.0f} x {:.0f} x {:.0f} mm, which is more than the image, and too many voxels "
        "to "
        "reconstruct: give a larger --voxel, or --margin none to accept edges that are too bright",
        2 * reach_mm[0], 2 * reach_mm[1], 2 * reach_mm[2]);
  }
  for (int axis = 0; axis < 3; ++axis) setup.margin[axis] = (grid.size[axis] - setup.grid.size[axis]) / 2;
  setup.grid = grid;
  study.figures["reconstructed_voxels"] = static_cast<double>(grid.voxels());
  study.warnings.push_back(fmt::format(
      "there is activity outside the image, which would brighten its edges, so {},{},{} voxels were "
      "reconstructed and the image is cut from their middle; --margin none turns this off",
      grid.size[0], grid.size[1], grid.size[2]));
}

}  // namespace traygrid::pet
