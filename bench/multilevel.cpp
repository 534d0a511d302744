// Times the multilevel sum of a cube of water, slab after slab as one worker's packs make it, for
// multilevel.py. Prints one JSON object.
#include "kernels/apps/md/fields/multilevel/multilevel.hpp"

#include <random>

#include "bench/timing.hpp"
#include "kernels/apps/md/fields/slab_sums.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double molecule_pitch = 3.1;
constexpr double padding = 10;
constexpr std::uint64_t slab_points = 1 << 24;

std::vector<Term> water_cube(int side) {
  std::minstd_rand random;
  std::uniform_real_distribution<double> jitter(-1, 1);
  std::vector<Term> terms;
  for (int i = 0; i < side * side * side; ++i) {
    const std::array steps{i / side / side, i / side % side, i % side};
    for (const double charge : {-0.834, 0.417, 0.417}) {
      Term& term = terms.emplace_back(Term{.weight = charge});
      for (int axis = 0; axis < 3; ++axis) term.center[axis] = molecule_pitch * steps[axis] + jitter(random);
    }
  }
  return terms;
}

// Gives the relative L2 error of the `diagonal`'s values, against double precision.
double error_of(std::span<const double> diagonal, const Grid& grid, std::span<const Term> terms) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < diagonal.size(); i += diagonal.size() / 40 + 1) {
    const Vector point = plus(grid.origin, scaled({1, 1, 1}, grid.spacing * static_cast<double>(i)));
    double sum = 0;
    for (const Term& term : terms) sum += term.weight / length(minus(term.center, point));
    error += std::pow(diagonal[i] - sum, 2);
    norm += sum * sum;
  }
  return std::sqrt(error / norm);
}

nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const int molecules = std::stoi(words[0]);
  const double spacing = std::stod(words[1]);
  const std::vector<Term> terms = water_cube(molecules);
  const auto side = static_cast<int>((molecule_pitch * molecules + 2 * padding) / spacing);
  const Grid grid{{-padding, -padding, -padding}, spacing, {side, side, side}};
  const auto planes = static_cast<int>(slab_points / side / side);
  const Layout layout{.file = {grid}, .slabs = divide_up(side, planes), .is_multilevel = true};
  const auto summation = make_summation(device);
  std::vector<double> diagonal(side);
  nlohmann::json result = bench::time_on(device, [&] {
    const MultilevelSum whole = SlabSums(*summation, layout, 0, device.threads()).prepare_grid(terms);
    for (int slab = 0; slab < layout.slabs; ++slab) {
      const auto values = SlabSums(*summation, layout, slab, device.threads()).take(whole);
      const Range own = layout.planes(slab);
      for (int i = own.first; i < own.end; ++i) diagonal[i] = values[((i - own.first) * side + i) * side + i];
    }
  });
  const double error = error_of(diagonal, grid, terms);
  result.update({{"error", error}, {"side", side}, {"is_right", error < 1e-3}});
  return result;
}

}  // namespace
}  // namespace traygrid::md::fields

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 2, "bench-multilevel BACKEND THREADS MOLECULES_A_SIDE SPACING",
                    md::fields::measure);
}
