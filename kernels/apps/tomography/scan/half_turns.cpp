#include "kernels/apps/tomography/scan/half_turns.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;

constexpr int fewest_views_in_half_turn = 8;

double step_before(std::span<const double> radians, int view) {
  return std::remainder(radians[view] - radians[view - 1], 2 * pi);
}

// Several exposures may share an angle.
double usual_step(std::span<const double> radians) {
  constexpr double least_step = 1e-5;
  std::vector<double> steps;
  for (int view = 1; view < std::ssize(radians); ++view) {
    if (const double step = std::abs(step_before(radians, view)); step > least_step) steps.push_back(step);
  }
  return steps.empty() ? least_step : median(std::move(steps));
}

int views_in(const std::vector<Range>& half_turns) {
  int views = 0;
  for (const Range half_turn : half_turns) views += half_turn.size();
  return views;
}

}  // namespace

std::vector<Range> find_half_turns(std::span<const double> radians, const std::string& name) {
  const int views = static_cast<int>(radians.size());
  const double usual = usual_step(radians);
  const double jitter = usual / 4;
  const double widest_gap = std::max(4 * usual, 5 * pi / 180);
  std::vector<Range> half_turns;
  int first = 0;
  double start = 0;  // Both count from where the half turn begins, which its first view may miss.
  double reached = 0;
  const auto end_at = [&](int view) {
    if (view - first >= fewest_views_in_half_turn && std::abs(reached - start) >= pi - widest_gap)
      half_turns.push_back({first, view});
    first = view;
  };
  for (int view = 1; view < views; ++view) {
    const double step = step_before(radians, view);
    const bool turns_back = step * reached < 0 && std::min(std::abs(step), std::abs(reached)) > 2 * jitter;
    const double next = reached + step;
    const double beyond = std::abs(next) - pi;
    if (turns_back || beyond >= -jitter) {
      end_at(view);
      start = turns_back || beyond > widest_gap ? 0 : next - std::copysign(pi, next);
    }
    reached = first == view ? start : next;
  }
  end_at(views);
  if (2 * views_in(half_turns) > views) return half_turns;
  throw bad_input(
      "--series needs views that go round in order, with at least {} to each half turn, but only {} of the "
      "{} "
      "views of {} do: check their angles, or leave --series out",
      fewest_views_in_half_turn, views_in(half_turns), views, name);
}

void keep_half_turn(const Params& params, const std::string& name, Scan& scan) {
  if (!is_series(params)) return;
  const std::vector<Range> half_turns = find_half_turns(scan.angles, name);
  const std::optional<double> number = find_param<double>(params, half_turn_param);
  if (!number) return;
  // The first volume speaks for all. A last view that mirrors the first is no loss.
  const int left_out = scan.detector.images - views_in(half_turns);
  if (left_out > std::ssize(half_turns)) {
    scan.warnings.push_back(fmt::format("{} of the {} views make up no whole half turn, and are in no volume",
                                        left_out, scan.detector.images));
  }
  if (*number > 0) scan.warnings.clear();

  const Range views = half_turns.at(static_cast<std::size_t>(*number));
  std::vector<int> kept(views.size());
  std::iota(kept.begin(), kept.end(), views.first);
  scan.projections = select_images(scan.projections, std::move(kept));
  scan.angles = std::vector(scan.angles.begin() + views.first, scan.angles.begin() + views.end);
  scan.detector.images = views.size();
  for (int& place : scan.flat_places) place -= views.first;
}

}  // namespace traygrid::fbp
