#include "kernels/apps/tomography/scan/angles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::phi;
using std::numbers::pi;

constexpr double degree = pi / 180;
constexpr double widest_span_in_radians = 2.1 * pi;  // Stages overshoot a little.
constexpr double same_direction = 1e-4;              // Radians.
// A gap is a missing wedge if it is both this wide and this many times the usual step.
constexpr double narrowest_wedge = 15 * degree;
constexpr double wedge_steps = 4;

constexpr double narrowest_likely_span = 45 * degree;
constexpr double widest_likely_span = 4.1 * 2 * pi;

struct Unit {
  std::string_view name;  // In the singular.
  std::string_view symbol;
  double radians;
};

constexpr Unit degree_unit{"degree", "deg", degree};
constexpr Unit radian_unit{"radian", "rad", 1};
constexpr std::array units{degree_unit,
                           radian_unit,
                           Unit{"degree", "°", degree},
                           Unit{"millidegree", "mdeg", degree / 1000},
                           Unit{"milliradian", "mrad", 1e-3},
                           Unit{"microradian", "urad", 1e-6},
                           Unit{"arcminute", "arcmin", degree / 60},
                           Unit{"arcsecond", "arcsec", degree / 3600},
                           Unit{"revolution", "rev", 2 * pi}};

double span_of(const AngleList& angles) {
  const auto [low, high] = std::ranges::minmax(angles.values);
  return high - low;
}

Unit labelled_unit(const AngleList& angles) {
  std::string label = lower_case(trim(angles.unit));
  if (label.empty()) return degree_unit;
  if (label.ends_with('s') || label.ends_with('.')) label.pop_back();
  for (const Unit& unit : units) {
    if (label == unit.name || label == unit.symbol) return unit;
  }
  throw bad_input("the angles in {} have the unknown unit '{}': give them in degrees with --angles",
                  angles.origin, excerpt(angles.unit));
}

Unit unit_of(const AngleList& angles) {
  const Unit labelled = labelled_unit(angles);
  return labelled.name == degree_unit.name && span_of(angles) <= widest_span_in_radians ? radian_unit
                                                                                        : labelled;
}

// Whether a step in radians cuts the half or the whole turn in the golden ratio.
bool is_golden(double step) {
  constexpr double tolerance = 2e-4;  // People round 137.508 degrees to 137.5.
  constexpr std::array steps{pi / phi, pi / phi / phi, 2 * pi / phi, 2 * pi / phi / phi};
  return std::ranges::any_of(steps, [&](double golden) { return std::abs(step - golden) < tolerance; });
}

// A step of 2.4 degrees is common, and by chance golden in radians.
bool is_round(double step) { return std::abs(std::remainder(step, 0.1)) < 1e-5; }

// The views that look along one line.
struct Direction {
  double angle;  // Within the half turn.
  std::vector<std::size_t> views;
};

std::vector<Direction> sorted_directions(std::span<const double> radians) {
  std::vector<std::pair<double, std::size_t>> folded;
  folded.reserve(radians.size());
  for (std::size_t view = 0; view < radians.size(); ++view) {
    folded.emplace_back(radians[view] - pi * std::floor((radians[view] + same_direction) / pi), view);
  }
  std::ranges::sort(folded);
  std::vector<Direction> directions;
  for (const auto& [angle, view] : folded) {
    if (directions.empty() || angle - directions.back().angle > same_direction) directions.push_back({angle});
    directions.back().views.push_back(view);
  }
  return directions;
}

// From each direction to the next. A missing wedge counts as a usual step.
std::vector<double> gaps_between(const std::vector<Direction>& directions) {
  std::vector<double> gaps;
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const double next = i + 1 < directions.size() ? directions[i + 1].angle : directions[0].angle + pi;
    gaps.push_back(next - directions[i].angle);
  }
  std::vector<double> sorted = gaps;
  std::ranges::sort(sorted);
  const double usual = sorted[(sorted.size() - 1) / 2];
  std::ranges::replace_if(
      gaps, [&](double gap) { return gap > std::max(narrowest_wedge, wedge_steps * usual); }, usual);
  return gaps;
}

}  // namespace

std::optional<AngleList> parse_angle_range(std::string_view text, int views) {
  const std::string plain = replace_all(replace_all(text, "−", "-"), "°", "");
  const auto colon = plain.find(':');
  if (colon == std::string::npos) return std::nullopt;
  const auto first = parse_decimal(trim(std::string_view(plain).substr(0, colon)));
  const auto last = parse_decimal(trim(std::string_view(plain).substr(colon + 1)));
  if (!first || !last) return std::nullopt;
  if (std::abs(*last - *first) <= widest_span_in_radians) {
    throw bad_input("--angles {} covers too little for a scan: FIRST:LAST is in degrees, as in 0:180", text);
  }
  AngleList angles{.unit = "deg", .origin = fmt::format("--angles {}", text)};
  for (int view = 0; view < views; ++view)
    angles.values.push_back(std::lerp(*first, *last, view / (views - 1.0)));
  return angles;
}

std::vector<double> to_radians(const AngleList& angles) {
  constexpr double largest = 1e9;
  const auto wild =
      std::ranges::find_if_not(angles.values, [](double value) { return std::abs(value) < largest; });
  if (wild != angles.values.end()) {
    throw bad_input("{} has {} as an angle: give the right ones with --angles", angles.origin, *wild);
  }
  const auto [low, high] = std::ranges::minmax(angles.values);
  if (high - low < degree) {
    throw bad_input("the angles in {} all lie at {:.6g}: give the right ones with --angles", angles.origin,
                    low);
  }
  std::vector<double> radians = angles.values;
  const Unit unit = unit_of(angles);
  for (double& angle : radians) angle *= unit.radians;
  return radians;
}

bool is_mislabelled(const AngleList& angles) {
  return !trim(angles.unit).empty() && labelled_unit(angles).name != unit_of(angles).name;
}

std::optional<std::string> doubt_about(const AngleList& angles, bool expects_many_turns) {
  const Unit unit = unit_of(angles);
  const double span = span_of(angles) * unit.radians;
  const double step = span_of(angles) / static_cast<double>(angles.values.size() - 1);
  const auto warning = [&](std::string_view oddity) {
    return fmt::format(
        "the angles in {} were read as {}s and span {:.6g} degrees, {}; to settle the unit, give --angles "
        "FIRST:LAST in degrees, or --angles FILE headed \"angle (deg)\" or \"angle (rad)\"",
        angles.origin, unit.name, span / degree, oddity);
  };
  if (span < narrowest_likely_span) return warning("which is little for a scan");
  if (is_golden(step * unit.radians)) return std::nullopt;
  if (span > widest_likely_span && !expects_many_turns) return warning("which is many turns");
  if (is_golden(step) && !is_round(step)) return warning("but their step is the golden angle in radians");
  return std::nullopt;
}

std::vector<int> views_by_angle(std::span<const double> radians) {
  std::vector<int> views(radians.size());
  std::iota(views.begin(), views.end(), 0);
  std::ranges::stable_sort(views, {}, [&](int view) { return radians[view]; });
  return views;
}

std::vector<double> view_weights(std::span<const double> radians) {
  const std::vector<Direction> directions = sorted_directions(radians);
  const std::vector<double> gaps = gaps_between(directions);
  const double scale = pi / std::accumulate(gaps.begin(), gaps.end(), 0.0);
  std::vector<double> weights(radians.size());
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const double share = scale * (gaps[i] + (i > 0 ? gaps[i - 1] : gaps.back())) / 2;
    for (const std::size_t view : directions[i].views) {
      weights[view] = share / static_cast<double>(directions[i].views.size());
    }
  }
  return weights;
}

}  // namespace traygrid::fbp
