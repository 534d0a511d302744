// Stripes are sought in the slope profile: the typical difference between each column and the next, over all
// views. What turns with the object averages out of it or is smooth, while a stripe of any width leaves a
// spike at each of its edges.
#include "kernels/apps/tomography/corrections/stripes.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr int fewest_columns = 8;

constexpr int unrest_radius = 10;
constexpr float stuck_unrest = 0.02F;  // Both as shares of the neighbours'.
constexpr float flickering_unrest = 4;

constexpr int spike_radius = 4;
constexpr int roughness_radius = 16;
constexpr float spike_over_roughness = 6;
constexpr float spike_over_bend = 4;
constexpr float narrow_spike_over_bend = 1.5F;
constexpr int narrow_columns = 2;
constexpr int widest_stripe_share = 16;  // Of the detector's width.
constexpr int widest_stripe_at_least = 16;

constexpr int grain_sigma = 4;  // In columns.
constexpr float grain_over_roughness = 1.8F;

using Profile = std::vector<float>;

// The end values go on for ever.
float at(const Profile& profile, int index) {
  return profile[std::clamp(index, 0, static_cast<int>(profile.size()) - 1)];
}

// Of the values from `first` to `last`, inclusive.
float median_between(const Profile& profile, int first, int last) {
  Profile window(last - first + 1);
  for (int index = first; index <= last; ++index) window[index - first] = at(profile, index);
  return median(std::move(window));
}

Profile running_median(const Profile& profile, int radius) {
  Profile medians(profile.size());
  for (int i = 0; i < std::ssize(profile); ++i) medians[i] = median_between(profile, i - radius, i + radius);
  return medians;
}

Profile minus(Profile one, const Profile& other) {
  std::ranges::transform(one, other, one.begin(), std::minus());
  return one;
}

// One value more, from 0; `differences` undoes it.
Profile sums(const Profile& slopes) {
  Profile levels(slopes.size() + 1);
  std::partial_sum(slopes.begin(), slopes.end(), levels.begin() + 1);
  return levels;
}

Profile differences(const Profile& levels) { return minus({levels.begin() + 1, levels.end()}, levels); }

// What a Gaussian blur takes away.
Profile fine_part(const Profile& profile) {
  Profile fine = profile;
  Profile weights;
  constexpr int radius = 3 * grain_sigma;
  for (int lag = -radius; lag <= radius; ++lag)
    weights.push_back(static_cast<float>(std::exp(-0.5 * lag * lag / (grain_sigma * grain_sigma))));
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
  for (int i = 0; i < std::ssize(profile); ++i) {
    for (int lag = -radius; lag <= radius; ++lag)
      fine[i] -= weights[lag + radius] / total * at(profile, i + lag);
  }
  return fine;
}

// How much the slope usually changes from one column to the next, around each, for the detector's sake. It is
// judged from higher differences, to which a smooth object adds next to nothing.
Profile roughness(const Profile& slopes) {
  constexpr float noise_gain = 3.4F;  // Of two more differences, on white noise in the levels.
  Profile changes = differences(differences(differences(slopes)));
  for (float& change : changes) change = std::abs(change) / noise_gain;
  return running_median(changes, roughness_radius);
}

// Columns whose offset is NaN are interpolated.
void subtract(const Profile& offsets, std::span<float> sinogram) {
  for (auto line = sinogram.begin(); line != sinogram.end();)
    line = std::transform(line, line + std::ssize(offsets), offsets.begin(), line, std::minus());
  repair(sinogram, static_cast<int>(offsets.size()));
}

// Returns NaN for the columns that it has bridged, and 0 for the others.
Profile bridge_dead_columns(std::span<float> sinogram, int columns) {
  Profile unrest(columns);  // How much each column changes from view to view.
  for (std::size_t start = columns; start < sinogram.size(); start += columns) {
    for (int column = 0; column < columns; ++column)
      unrest[column] += std::abs(sinogram[start + column] - sinogram[start + column - columns]);
  }
  const Profile usual = running_median(unrest, unrest_radius);
  const float mean = std::accumulate(unrest.begin(), unrest.end(), 0.0F) / static_cast<float>(columns);
  Profile marks(columns);
  for (int column = 0; column < columns; ++column) {
    if (unrest[column] < stuck_unrest * usual[column] ||
        unrest[column] > flickering_unrest * std::max(usual[column], mean))
      marks[column] = std::numeric_limits<float>::quiet_NaN();
  }
  subtract(marks, sinogram);
  return marks;
}

// The mean of the middle half: an edge that passes in a few views does not move it.
float typical(std::span<float> values) {
  const auto low = values.begin() + std::ssize(values) / 4;
  const auto high = values.end() - std::ssize(values) / 4;
  std::nth_element(values.begin(), low, values.end());
  std::nth_element(low, high - 1, values.end());
  return static_cast<float>(std::accumulate(low, high, 0.0) / static_cast<double>(high - low));
}

Profile slope_profile(std::span<const float> sinogram, int columns) {
  constexpr int columns_at_once = 16;  // A cache line.
  const std::size_t views = sinogram.size() / columns;
  std::vector<float> steps(columns_at_once * views);
  Profile slopes;
  for (const Range part : split({0, columns - 1}, columns_at_once)) {
    for (std::size_t view = 0; view < views; ++view) {
      const float* line = &sinogram[view * columns + part.first];
      for (int i = 0; i < part.size(); ++i) steps[i * views + view] = line[i + 1] - line[i];
    }
    for (int i = 0; i < part.size(); ++i)
      slopes.push_back(typical(std::span(steps).subspan(i * views, views)));
  }
  return slopes;
}

// The rim of a cylinder about the axis makes a spike too, but the slope bends there. A spike that is undone
// at once needs to stand out less from the bend.
bool is_stripe_edge(const Profile& slopes, const Profile& spikes, int index) {
  const float spike = spikes[index];
  bool is_undone = false;
  for (int other = index - narrow_columns; other <= index + narrow_columns; ++other)
    is_undone = is_undone || std::abs(at(spikes, other) + spike) < std::abs(spike) / 2;
  const float bend = median_between(slopes, index + 1, index + 1 + spike_radius) -
                     median_between(slopes, index - 1 - spike_radius, index - 1);
  return std::abs(spike) > (is_undone ? narrow_spike_over_bend : spike_over_bend) * std::abs(bend);
}

// Stripes that stand out. A lone step, with no way back, is left alone.
Profile sharp_stripes(const Profile& slopes) {
  const Profile rough = roughness(slopes);
  const Profile spikes = minus(slopes, running_median(slopes, spike_radius));
  const int count = static_cast<int>(slopes.size());
  Profile smooth = slopes;
  for (int i = 0; i < count; ++i) {
    if (std::abs(spikes[i]) > spike_over_roughness * at(rough, i) && is_stripe_edge(slopes, spikes, i))
      smooth[i] = std::numeric_limits<float>::quiet_NaN();
  }
  repair(smooth, count);
  const Profile steps = sums(minus(slopes, smooth));
  return minus(steps, running_median(steps, std::max(widest_stripe_at_least, count / widest_stripe_share)));
}

// The faint stripes that every column has. None is taken to be much stronger than its neighbours, so the
// object's own edges lose no more than the detector's grain.
Profile grain(const Profile& slopes) {
  const Profile rough = roughness(slopes);
  Profile offsets = fine_part(sums(fine_part(slopes)));
  for (int i = 0; i < std::ssize(offsets); ++i) {
    const float limit = grain_over_roughness * at(rough, i);
    offsets[i] = std::clamp(offsets[i], -limit, limit);
  }
  return offsets;
}

}  // namespace

std::vector<float> find_stripes(std::span<float> sinogram, int columns) {
  if (columns < fewest_columns) return Profile(columns);
  Profile offsets = bridge_dead_columns(sinogram, columns);
  const Profile slopes = slope_profile(sinogram, columns);
  const Profile sharp = sharp_stripes(slopes);
  const Profile faint = grain(minus(slopes, differences(sharp)));
  for (int column = 0; column < columns; ++column) offsets[column] += sharp[column] + faint[column];
  return offsets;
}

void remove_stripes(std::span<float> sinogram, int columns) {
  subtract(find_stripes(sinogram, columns), sinogram);
}

}  // namespace traygrid::fbp
