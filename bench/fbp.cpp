// Times filtered back-projection on a back end's fastest device, for fbp.py. Prints one JSON object.
#include <cmath>
#include <random>

#include "bench/timing.hpp"
#include "kernels/devices/host_floats.hpp"
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

namespace traygrid::fbp {
namespace {

// Relative L2, on three rows.
double error_against_oracle(const Geometry& geometry, std::span<const float> sinogram,
                            std::span<const float> slice) {
  const std::size_t size = geometry.columns;
  const std::vector<int> rows{geometry.columns / 3, geometry.columns / 2, geometry.columns - 1};
  const std::vector<double> expected = oracle::reconstruct(geometry, sinogram, rows);
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(slice[rows[i / size] * size + i % size] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return std::sqrt(error / norm);
}

// Reconstructs `count` slices of size x size from `size` views. Each is a disc, under noise that is stronger
// than the disc in the slice.
nlohmann::json measure(Device& device, int size, int count, const std::string& way) {
  Geometry geometry = oracle::even_scan(size, size, (size - 1) / 2.0);
  geometry.method = way == "fourier" ? Method::fourier : Method::direct;
  geometry.precision = way == "fast" ? Precision::fast : Precision::full;
  const oracle::Disc disc{.x = 0.1 * size, .y = -0.05 * size, .radius = 0.3 * size, .attenuation = 0.01};
  const auto sinogram = oracle::project(geometry, disc);
  HostFloats memory(device);
  const std::span<float> both = memory.take(2 * sinogram.size() * count);
  const std::span<float> sinograms = both.first(both.size() / 2);
  const std::span<float> slices = both.last(both.size() / 2);
  std::minstd_rand random;
  for (std::size_t i = 0; i < sinograms.size(); ++i)
    sinograms[i] = sinogram[i % sinogram.size()] + std::uniform_real_distribution(-2.0F, 2.0F)(random);

  Reconstructor reconstructor(device, geometry);
  nlohmann::json result = bench::time_on(device, [&] { reconstructor.reconstruct(sinograms, slices); });
  if (device.gpu() != nullptr)
    result["error"] =
        error_against_oracle(geometry, sinograms.last(sinogram.size()), slices.last(sinogram.size()));
  return result;
}

}  // namespace
}  // namespace traygrid::fbp

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 3, "bench-fbp BACKEND THREADS SIZE SLICES full|fast|fourier",
                    [](Device& device, const std::vector<std::string>& words) {
                      return fbp::measure(device, std::stoi(words[0]), std::stoi(words[1]), words[2]);
                    });
}
