// Times the pair counter on random atoms in a cube, out to half its edge, where every pair must be tried.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <random>

#include "common/base/error.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/md/rdf/counter.hpp"

namespace traygrid::md {
namespace {

constexpr float edge = 100;
constexpr Bins bins{edge / 2, 150};

void measure(Device& device, int atoms) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> anywhere(0, edge);
  std::vector<Position> positions(atoms);
  for (Position& position : positions) position = {anywhere(random), anywhere(random), anywhere(random)};
  Groups groups{std::vector<int>(atoms)};
  std::iota(groups.first.begin(), groups.first.end(), 0);
  const Cell cell = Cell::from_shape({edge, edge, edge}, {90, 90, 90}).value();
  const double pairs = atoms * (atoms - 1.0);

  const auto counter = make_pair_counter(device, bins.count);
  const auto count = [&] {
    counter->add(std::array{SortedFrame(positions, cell, groups, bins, counter->cluster_size())});
    const Counts counts = counter->take_counts();
    const double share_in_sphere = (std::accumulate(counts.begin(), counts.end(), 0.0) - atoms) / pairs;
    if (std::abs(share_in_sphere - std::numbers::pi / 6) > 3.0 / atoms)
      throw unavailable("the counts are wrong");
  };
  const auto wall_time = [&] {
    const auto start = std::chrono::steady_clock::now();
    count();
    return GpuSeconds(std::chrono::steady_clock::now() - start);
  };
  const auto best_rate = [&](const auto& time) {
    return pairs / std::min({time(), time(), time()}).count() / 1e9;
  };
  fmt::print("{:.1f} G ordered pairs/s", best_rate(wall_time));
  if (Gpu* gpu = device.gpu())
    fmt::print(" host to host, {:.1f} on the device", best_rate([&] { return gpu->time_kernels(count); }));
  fmt::print("\n");
}

}  // namespace
}  // namespace traygrid::md

int main(int count, char** arguments) try {
  using namespace traygrid;
  if (count != 3) throw bad_input("usage: bench-rdf BACKEND ATOMS");
  const Backend backend = parse_backend(arguments[1]);
  const ComputePath path = std::ranges::max(survey(backend, 1), {}, &ComputePath::gflops);
  if (!path.usable() || (backend == Backend::opencl && !path.gpu)) {
    fmt::print("skipped, because {}\n", path.usable() ? "OpenCL finds no GPU" : path.problem);
    return 0;
  }
  fmt::print("{}: ", path.device);
  md::measure(*open_device(backend, path.ordinal, 1), std::stoi(arguments[2]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
