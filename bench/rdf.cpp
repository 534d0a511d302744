// Times the pair counter on random atoms in a cube, out to half its edge, where every pair must be tried.
// Prints one JSON object, for rdf.py.
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "bench/timing.hpp"
#include "kernels/apps/md/rdf/counter.hpp"
#include "tests/kernels/bare_pack.hpp"

namespace traygrid::md {
namespace {

constexpr float edge = 100;
constexpr Bins bins{edge / 2, 150};

nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const int atoms = std::stoi(words[0]);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> anywhere(0, edge);
  std::vector<Position> positions(atoms);
  for (Position& position : positions) position = {anywhere(random), anywhere(random), anywhere(random)};
  Groups groups{std::vector<int>(atoms)};
  std::iota(groups.first.begin(), groups.first.end(), 0);
  const Cell cell = Cell::from_shape({edge, edge, edge}, {90, 90, 90}).value();

  BarePack bare(built_in_app("rdf"), device);
  const auto counter = make_pair_counter(bare.pack, bins.count);
  Counts counts;
  nlohmann::json result = bench::time_on(device, [&] {
    counter->add(std::array{SortedFrame(positions, cell, groups, bins, counter->cluster_size())});
    counts = counter->take_counts();
  });
  const double share_in_sphere =
      (std::accumulate(counts.begin(), counts.end(), 0.0) - atoms) / (atoms * (atoms - 1.0));
  result["is_right"] = std::abs(share_in_sphere - std::numbers::pi / 6) < 3.0 / atoms;
  return result;
}

}  // namespace
}  // namespace traygrid::md

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 1, "bench-rdf BACKEND THREADS ATOMS", md::measure);
}
