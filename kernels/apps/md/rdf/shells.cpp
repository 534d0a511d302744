#include "kernels/apps/md/rdf/shells.hpp"

#include <algorithm>
#include <numbers>

#include "kernels/formats/molecules/lattice.hpp"

namespace traygrid::md {
namespace {

constexpr int directions = 50'000;
constexpr std::size_t most_cells = 16;
constexpr double file_rounding = 1e-5;  // Of a cell's edge, relative.

// The cell is symmetric about its centre, so directions are spread evenly over a hemisphere, along
// Fibonacci's spiral.
Vector direction(int index) {
  const double z = (index + 0.5) / directions;
  const double angle = 2 * std::numbers::pi * std::numbers::phi * index;
  return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
}

// How far a ray from the origin goes until one of the 26 neighbouring images is nearer.
double distance_to_border(const Lattice& lattice, const Vector& ray) {
  double nearest = INFINITY;
  for (int code = 14; code < 27; ++code) {
    const std::array digits{code % 3, code / 3 % 3, code / 9};
    const Vector image = lattice.place({digits[0] - 1.0, digits[1] - 1.0, digits[2] - 1.0});
    nearest = std::min(nearest, dot(image, image) / (2 * std::abs(dot(image, ray))));
  }
  return nearest;
}

}  // namespace

double sphere_volume(double radius) { return 4 * std::numbers::pi / 3 * radius * radius * radius; }

// Where nothing repeats, the cell's own size stands in.
double whole_sphere_radius(const Run& run) {
  double shortest = INFINITY;
  for (const Frame& frame : run.frames) {
    const Cell cell = frame.cell->open_axes == Cell::all_axes ? *frame.cell : Lattice(frame.cell).cell();
    shortest = std::min(shortest, std::ranges::min(cell.lengths()));
  }
  return shortest / 2;
}

std::vector<double> shares_of_shells(const Run& run, const Bins& bins) {
  std::vector<double> shares(bins.count, 1);
  if (bins.max_distance <= whole_sphere_radius(run) * (1 + file_rounding)) return shares;
  const std::size_t cells = std::min(most_cells, run.frames.size());
  std::vector<int> ends(bins.count);     // How many rays end in each bin.
  std::vector<double> lost(bins.count);  // The shares of that bin which those miss.
  for (std::size_t i = 0; i < cells; ++i) {
    const Lattice lattice(run.frames[i * run.frames.size() / cells].cell);
    for (int index = 0; index < directions; ++index) {
      const double end = distance_to_border(lattice, direction(index)) * bins.count / bins.max_distance;
      if (end >= bins.count) continue;
      const auto bin = static_cast<int>(end);
      ++ends[bin];
      lost[bin] +=
          (sphere_volume(bin + 1) - sphere_volume(end)) / (sphere_volume(bin + 1) - sphere_volume(bin));
    }
  }
  const auto rays = static_cast<double>(cells * directions);
  double left = rays;
  for (int bin = 0; bin < bins.count; left -= ends[bin++]) shares[bin] = (left - lost[bin]) / rays;
  return shares;
}

}  // namespace traygrid::md
