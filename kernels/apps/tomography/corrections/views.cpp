// A view's mean line integral is the object's mass. It stays the same, or changes smoothly with the angle if
// the object is wider than the detector. So a jump marks a spoilt view.
#include "kernels/apps/tomography/corrections/views.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/tomography/scan/angles.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr double jump_steps = 10;        // A jump is so many of the usual steps,
constexpr double jump_share = 0.2;       // plus this share of the mass,
constexpr double jump_deviations = 0.3;  // plus this share of the contrast within a view.
constexpr double least_logarithmic_jump = 0.1;
constexpr double darkest = 3;  // Above the usual mass, a view has a twentieth of the usual light.
constexpr double most_unusable_share = 0.4;  // Beyond what is usual.

struct View {
  int index = 0;
  double mass = 0;
  double deviation = 0;
  double usable_share = 0;  // 0 for a blank view.
};

View measure_view(const Probes& probes, int index) {
  Statistics statistics;
  for (int probe = 0; probe < probes.count(); ++probe) {
    const std::span<const float> line = probes.line(probe, index);
    Statistics of_line = Statistics::of(line);
    if (std::isnan(of_line.mean)) {
      std::vector<float> usable(line.begin(), line.end());
      std::erase_if(usable, [](float value) { return std::isnan(value); });
      of_line = Statistics::of(usable);
    }
    statistics.merge(of_line);
  }
  const bool is_blank = statistics.minimum == 0 && statistics.maximum == 0;
  return {index, statistics.mean, statistics.standard_deviation(),
          is_blank ? 0 : statistics.count / probes.count() / probes.columns};
}

double quantile_of(const std::vector<View>& views, double View::*figure, double share) {
  std::vector<double> values(views.size());
  std::ranges::transform(views, values.begin(), figure);
  return quantile(values, share);
}

}  // namespace

std::vector<int> find_spoilt_views(const Probes& probes, bool are_logarithms) {
  std::vector<View> views;
  for (const int index : views_by_angle(probes.angles)) views.push_back(measure_view(probes, index));
  const double least_usable = (1 - most_unusable_share) * quantile_of(views, &View::usable_share, 0.9);
  std::erase_if(views, [&](const View& view) { return view.usable_share <= least_usable; });
  if (views.size() < 2) return {};

  std::vector<double> steps;
  for (std::size_t i = 1; i < views.size(); ++i) steps.push_back(std::abs(views[i].mass - views[i - 1].mass));
  const double least_jump =
      jump_steps * median(steps) + std::max(are_logarithms ? least_logarithmic_jump : 0,
                                            jump_deviations * quantile_of(views, &View::deviation, 0.5));
  // Most spoilt views are too dark, so a light one is the safer start.
  const double usual = quantile_of(views, &View::mass, 0.25);
  const auto start = std::ranges::find(views, usual, &View::mass) - views.begin();
  std::vector<bool> is_sound(probes.views());
  for (const int direction : {1, -1}) {
    double last = usual;
    for (auto i = start; i >= 0 && i < std::ssize(views); i += direction) {
      const double mass = views[i].mass;
      if (std::abs(mass - last) > least_jump + jump_share * std::abs(last)) continue;
      if (are_logarithms && mass > 2 * std::abs(usual) + darkest) continue;
      is_sound[views[i].index] = true;
      last = mass;
    }
  }
  std::vector<int> spoilt;
  for (int view = 0; view < probes.views(); ++view) {
    if (!is_sound[view]) spoilt.push_back(view);
  }
  return std::ssize(spoilt) + 2 <= probes.views() ? spoilt : std::vector<int>();
}

std::span<float> drop_views(std::span<float> values, int views, int columns, std::span<const int> spoilt) {
  if (spoilt.empty()) return values;
  std::size_t size = 0;
  for (std::size_t start = 0; start < values.size(); start += columns) {
    if (std::ranges::binary_search(spoilt, static_cast<int>(start / columns % views))) continue;
    if (size < start) std::copy_n(&values[start], columns, &values[size]);
    size += columns;
  }
  return values.first(size);
}

}  // namespace traygrid::fbp
