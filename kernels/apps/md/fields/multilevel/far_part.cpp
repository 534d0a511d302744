// Each level has a lattice with twice the step of the one below, and sums the part of Coulomb's law that is
// smooth at that step. Charges climb the levels, and potentials come down.
//
// A level holds only the points that matter to the patch, and a charge joins the lowest level at which it
// matters. All lattices have a point at the origin, so the sum does not depend on how a grid is cut, and
// distant charges cost no more than near ones.
#include "kernels/apps/md/fields/multilevel/far_part.hpp"

#include "kernels/apps/md/fields/multilevel/splines.hpp"
#include "kernels/devices/stretches.hpp"
#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md::fields {
namespace {

// A cell lies between a point of a lattice and the next, and has the number of the first.
using CellNumber = std::array<std::int64_t, 3>;

struct CellRange {
  bool holds(const CellNumber& cell) const {
    return low[0] <= cell[0] && cell[0] <= high[0] && low[1] <= cell[1] && cell[1] <= high[1] &&
           low[2] <= cell[2] && cell[2] <= high[2];
  }
  // Gives the points whose splines cover the cells.
  Patch points() const {
    Patch patch;
    for (int axis = 0; axis < 3; ++axis) {
      if (low[axis] > high[axis]) return {};
      patch.first[axis] = static_cast<int>(low[axis]) - spline_lead;
      patch.size[axis] = static_cast<int>(high[axis] - low[axis]) + spline_points;
    }
    return patch;
  }

  CellNumber low{};
  CellNumber high{};
};

struct Level {
  double step = 0;
  CellRange cells;  // The charges in these matter.
  Block charges;
  Patch targets;  // The potential is wanted here.
};

CellNumber coarser(const CellNumber& cell) { return {cell[0] >> 1, cell[1] >> 1, cell[2] >> 1}; }

std::int64_t round_down(double x) {
  const auto whole = static_cast<std::int64_t>(x);
  return whole - (x < static_cast<double>(whole) ? 1 : 0);
}

// `scale` is the inverse of the lattice's step.
CellNumber cell_of(const auto& place, double scale) {
  return {round_down(place[0] * scale), round_down(place[1] * scale), round_down(place[2] * scale)};
}

// At the top level, the charges and the patch lie within two cells.
std::vector<Level> make_levels(std::span<const PlacedTerm> terms, const Patch& patch, double step) {
  constexpr int margin = gaussian_radius + spline_points - 1;
  Bounds bounds;
  for (const PlacedTerm& term : terms) bounds.include(to_vector(term.center));
  CellRange sources{cell_of(bounds.low, 1 / step), cell_of(bounds.high, 1 / step)};
  std::array<int, 3> last{};
  for (int axis = 0; axis < 3; ++axis) last[axis] = patch.first[axis] + patch.size[axis] - 1;
  CellRange targets{cell_of(patch.first, 1 / step), cell_of(last, 1 / step)};

  std::vector<Level> levels;
  for (bool is_top = false; !is_top; step *= 2) {
    Level& level = levels.emplace_back(Level{.step = step, .targets = targets.points()});
    is_top = true;
    for (int axis = 0; axis < 3; ++axis) {
      level.cells.low[axis] = std::max(sources.low[axis], targets.low[axis] - margin);
      level.cells.high[axis] = std::min(sources.high[axis], targets.high[axis] + margin);
      is_top &= std::max(sources.high[axis], targets.high[axis]) <=
                std::min(sources.low[axis], targets.low[axis]) + 1;
    }
    level.charges.patch = level.cells.points();
    sources = {coarser(sources.low), coarser(sources.high)};
    targets = {coarser(targets.low), coarser(targets.high)};
  }
  return levels;
}

// `sums` has the points of each level's charges.
void spread_charge(const PlacedTerm& term, std::span<const Level> levels,
                   std::span<std::vector<double>> sums) {
  double scale = 1 / levels[0].step;
  CellNumber cell = cell_of(term.center, scale);
  std::size_t level = 0;
  for (; level + 1 < levels.size() && !levels[level].cells.holds(cell); ++level) {
    cell = coarser(cell);
    scale /= 2;
  }
  const Patch& patch = levels[level].charges.patch;
  std::array<std::array<double, spline_points>, 3> weights;
  std::size_t corner = 0;
  for (int axis = 0; axis < 3; ++axis) {
    weights[axis] = spline_weights(term.center[axis] * scale - static_cast<double>(cell[axis]));
    corner = corner * patch.size[axis] + (cell[axis] - spline_lead - patch.first[axis]);
  }
  for (std::size_t plane = 0; plane < spline_points; ++plane) {
    for (std::size_t row = 0; row < spline_points; ++row) {
      const double weight = term.weight * weights[0][plane] * weights[1][row];
      double* const line = &sums[level][corner + (plane * patch.size[1] + row) * patch.size[2]];
#pragma GCC unroll spline_points
      for (int column = 0; column < spline_points; ++column) line[column] += weight * weights[2][column];
    }
  }
}

// A point of a coarse lattice may gather a million charges that cancel, which takes double precision. Each
// thread has lattices of its own, so few charges get few threads.
void spread_charges(std::span<const PlacedTerm> terms, std::span<Level> levels, int threads) {
  constexpr std::size_t points_a_charge = 16;
  std::size_t points = 1;
  for (const Level& level : levels) points += points_of(level.charges.patch);
  const auto copies = std::clamp<std::size_t>(points_a_charge * terms.size() / points, 1, threads);
  std::vector<std::vector<std::vector<double>>> sums(copies);  // [copy][level][point]
  parallel_for(threads, static_cast<int>(copies), [&](std::size_t copy, int /*thread*/) {
    sums[copy].reserve(levels.size());
    for (const Level& level : levels) sums[copy].emplace_back(points_of(level.charges.patch));
    const std::size_t end = terms.size() * (copy + 1) / copies;
    for (std::size_t i = terms.size() * copy / copies; i < end; ++i)
      spread_charge(terms[i], levels, sums[copy]);
  });
  for (std::size_t level = 0; level < levels.size(); ++level) {
    RawVector<float>& values = levels[level].charges.values;
    values.resize(sums[0][level].size());
    for_each_stretch(threads, values.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        double sum = 0;
        for (const auto& copy : sums) sum += copy[level][i];
        values[i] = static_cast<float>(sum);
      }
    });
  }
}

// Gives the level's own part of the potential, and that of the levels `above` it.
Block potentials_at(const Level& level, const Block& above, int threads) {
  Block potentials{level.targets, RawVector<float>(points_of(level.targets))};
  fill_with_zeros(threads, potentials.values);
  add_filtered(above, prolongation, potentials.patch, potentials.values, threads);
  const double scale = 1 / std::cbrt(level.step);
  for (const GaussianWeights& gaussian : level_gaussians(above.values.empty())) {
    std::vector<float> weights(gaussian.size());
    std::ranges::transform(gaussian, weights.begin(),
                           [&](double weight) { return static_cast<float>(weight * scale); });
    const auto convolution = [&](int point) { return Taps{point - gaussian_radius, weights}; };
    add_filtered(level.charges, convolution, potentials.patch, potentials.values, threads);
  }
  return potentials;
}

}  // namespace

Block sum_far_part(std::span<const PlacedTerm> terms, const Patch& patch, double step, int threads) {
  std::vector<Level> levels = make_levels(terms, patch, step);
  spread_charges(terms, levels, threads);
  for (std::size_t level = 1; level < levels.size(); ++level) {
    Block& charges = levels[level].charges;
    add_filtered(levels[level - 1].charges, restriction, charges.patch, charges.values, threads);
  }
  Block potentials;
  for (; !levels.empty(); levels.pop_back()) potentials = potentials_at(levels.back(), potentials, threads);
  return potentials;
}

Filter interpolation(double step) {
  return [scale = 1 / step](int point) {
    const auto cell = static_cast<int>(round_down(point * scale));
    const std::array weights = spline_weights(point * scale - cell);
    return Taps{cell - spline_lead, std::vector<float>(weights.begin(), weights.end())};
  };
}

}  // namespace traygrid::md::fields
