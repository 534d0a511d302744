#include "kernels/fbp/scan/angles.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;

constexpr double degree = pi / 180;
constexpr double widest_span_in_radians = 2.1 * pi;  // Stages overshoot a little.
constexpr double same_direction = 1e-4;              // Radians.
// A gap is a missing wedge if it is both this wide and this many times the usual step.
constexpr double narrowest_wedge = 15 * degree;
constexpr double wedge_steps = 4;

// The views that look along one line.
struct Direction {
  double angle;  // Within the half turn.
  std::vector<std::size_t> views;
};

std::vector<Direction> sorted_directions(std::span<const double> radians) {
  std::vector<std::pair<double, std::size_t>> folded;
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
  AngleList angles{.origin = fmt::format("--angles {}", text)};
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
  if (angles.labelled_radians || high - low <= widest_span_in_radians) return radians;
  for (double& angle : radians) angle *= degree;
  return radians;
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
