// Times the Coulomb sum of `potential`, for fields.py, on the device that a conformance test would take. Its
// last line has the evaluations a second from host to host and on the device, and the error.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/md/fields/sums/summation.hpp"
#include "tests/kernels/devices/device_under_test.hpp"

namespace traygrid::md::fields {
namespace {

constexpr float contact = 1e-3F;

std::vector<PlacedTerm> random_charges(int count, int side) {
  std::minstd_rand random;
  std::uniform_real_distribution<float> share(0, 1);
  std::vector<PlacedTerm> terms(count);
  for (PlacedTerm& term : terms) {
    for (float& coordinate : term.center) coordinate = share(random) * static_cast<float>(side);
    term.weight = 2 * share(random) - 1;
  }
  return terms;
}

// Relative L2 against double precision, along the cube's diagonal.
double error_of(std::span<const float> values, std::span<const PlacedTerm> terms, int side) {
  double error = 0;
  double norm = 0;
  for (int i = 0; i < side; ++i) {
    const double at = i;
    double sum = 0;
    for (const PlacedTerm& term : terms)
      sum += term.weight / std::hypot(at - term.center[0], at - term.center[1], at - term.center[2]);
    error += std::pow(values[(i * side + i) * side + i] - sum, 2);
    norm += sum * sum;
  }
  return std::sqrt(error / norm);
}

void measure(Device& device, int count, int side) {
  using Clock = std::chrono::steady_clock;
  const std::vector<PlacedTerm> terms = random_charges(count, side);
  std::vector<float> values(static_cast<std::size_t>(side) * side * side);
  const auto summation = make_summation(device);
  const auto work = [&] { summation->coulomb(terms, {.size = {side, side, side}}, contact, values); };
  GpuSeconds in_all = GpuSeconds::max();
  GpuSeconds on_device = GpuSeconds::max();
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = Clock::now();
    work();
    in_all = std::min<GpuSeconds>(in_all, Clock::now() - start);
    on_device = device.gpu() != nullptr ? std::min(on_device, device.gpu()->time_kernels(work)) : in_all;
  }
  const double evaluations = static_cast<double>(values.size()) * count;
  fmt::print("{} {} {}\n", evaluations / in_all.count(), evaluations / on_device.count(),
             error_of(values, terms, side));
}

}  // namespace
}  // namespace traygrid::md::fields

int main() {  // NOLINT(bugprone-exception-escape): any failure ends the benchmark.
  using namespace traygrid;
  const bool gpu = path_under_test().gpu;
  md::fields::measure(*open_device_under_test(), gpu ? 100'000 : 10'000, gpu ? 192 : 64);
}
