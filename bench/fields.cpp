// Times the Coulomb sum of `potential`, for fields.py. Prints one JSON object.
#include <cmath>
#include <random>

#include "bench/timing.hpp"
#include "kernels/apps/md/fields/sums/summation.hpp"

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

nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const int side = std::stoi(words[1]);
  const std::vector<PlacedTerm> terms = random_charges(std::stoi(words[0]), side);
  std::vector<float> values(static_cast<std::size_t>(side) * side * side);
  const auto summation = make_summation(device);
  nlohmann::json result = bench::time_on(device, [&] {
    summation->coulomb(terms, {.size = {side, side, side}}, contact, values);
  });
  result["is_right"] = error_of(values, terms, side) < 1e-5;
  return result;
}

}  // namespace
}  // namespace traygrid::md::fields

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 2, "bench-fields BACKEND THREADS CHARGES SIDE",
                    md::fields::measure);
}
