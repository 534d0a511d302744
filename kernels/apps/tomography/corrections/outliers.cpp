#include "kernels/apps/tomography/corrections/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/apps/tomography/scan/angles.hpp"
#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr int gap = 2;  // To the neighbours that a pixel is held against, since a spot may be wide.
constexpr float least_margin = 0.2F;   // An outlier is 22% too bright, or more.
constexpr float roughness_margin = 5;  // This is eight standard deviations of noise.
constexpr int most_reach = 32;

// The typical size of second differences, in which slopes and single edges do not count.
float roughness(std::span<const float> line) {
  std::vector<float> bends;
  bends.reserve(line.size());
  for (std::size_t i = 2; i < line.size(); ++i) {
    if (const float bend = std::abs(line[i] - 2 * line[i - 1] + line[i - 2]); !std::isnan(bend))
      bends.push_back(bend);
  }
  return bends.empty() ? 0 : median(std::move(bends));
}

// Whether a value is NaN, or far below both of its neighbours or below air.
bool is_suspect(float value, float left, float right, float air, float margin) {
  const float lower = left < right ? left : right;
  return !(value + margin >= (lower > air ? lower : air));
}

// Most lines have none, so this looks at all values at once.
bool has_suspects(std::span<const float> line, float air, float margin) {
  const float* values = line.data();
  const std::size_t end = line.size() - gap;
  int found = 0;
#pragma omp simd reduction(| : found)
  for (std::size_t i = gap; i < end; ++i)
    found |= static_cast<int>(is_suspect(values[i], values[i - gap], values[i + gap], air, margin));
  for (std::size_t i = 0; i < gap; ++i) {
    found |= static_cast<int>(
        is_suspect(values[i], values[i + gap], values[i + gap], air, margin) ||
        is_suspect(values[end + i], values[end + i - gap], values[end + i - gap], air, margin));
  }
  return found != 0;
}

}  // namespace

OutlierFinder::OutlierFinder(std::span<const double> angles, int columns)
    : order_(views_by_angle(angles)), columns_(columns) {
  const double step = (angles[order_.back()] - angles[order_.front()]) /
                      std::max(1.0, static_cast<double>(angles.size()) - 1);
  reach_ = static_cast<int>(std::min<double>(most_reach, gap + step * columns / 2));
}

OutlierFinder::Found OutlierFinder::mark(std::span<float> sinogram) const {
  if (order_.size() < 2 || columns_ < 4 * gap) return {.has_gaps = true};
  const auto line_of = [&](int rank) {
    return sinogram.subspan(static_cast<std::size_t>(order_[rank]) * columns_, columns_);
  };
  const int views = static_cast<int>(order_.size());
  // The middle view only sets how many pixels get a closer look.
  std::vector<float> middle(line_of(views / 2).begin(), line_of(views / 2).end());
  std::ranges::replace_if(
      middle, [](float value) { return std::isnan(value); }, 0.0F);
  const float air = std::min(0.0F, quantile(middle, 0.1));
  const float margin = std::clamp(roughness_margin / 2 * roughness(middle), least_margin, 4 * least_margin);
  Found found;
  std::vector<int> marked;
  for (int rank = 0; rank < views; ++rank) {
    const std::span<float> line = line_of(rank);
    if (!has_suspects(line, air, margin)) continue;
    marked.clear();
    for (int x = 0; x < columns_; ++x) {
      found.has_gaps = found.has_gaps || std::isnan(line[x]);
      const float left = line[x >= gap ? x - gap : x + gap];
      const float right = line[x + gap < columns_ ? x + gap : x - gap];
      if (is_suspect(line[x], left, right, air, margin) && stands_out(sinogram, rank, x, margin))
        marked.push_back(x);
    }
    for (const int x : marked) line[x] = std::numeric_limits<float>::quiet_NaN();
    found.outliers += marked.size();
  }
  found.has_gaps = found.has_gaps || found.outliers > 0;
  return found;
}

// Whether a pixel is far brighter than all that could have moved to its place from the views beside it.
bool OutlierFinder::stands_out(std::span<const float> sinogram, int rank, int column, float margin) const {
  constexpr int roughness_reach = 16;
  const auto window = [&](int of_rank, int reach) {
    const Range columns = overlap({0, columns_}, {column - reach, column + reach + 1});
    return sinogram.subspan(static_cast<std::size_t>(order_[of_rank]) * columns_ + columns.first,
                            columns.size());
  };
  const int before = rank > 0 ? rank - 1 : rank + 1;
  const int after = rank + 1 < std::ssize(order_) ? rank + 1 : rank - 1;
  float lowest = std::numeric_limits<float>::quiet_NaN();
  for (const int other : {before, after}) {
    for (const float value : window(other, reach_)) lowest = std::fmin(lowest, value);
  }
  const float depth = lowest - window(rank, 0)[0];
  return depth > margin && depth > roughness_margin * std::max(roughness(window(before, roughness_reach)),
                                                               roughness(window(after, roughness_reach)));
}

}  // namespace traygrid::fbp
