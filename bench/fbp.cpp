// Times filtered back-projection on a back end's fastest device, for fbp.py. Prints one JSON object.
#include "bench/timing.hpp"
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

namespace traygrid::fbp {
namespace {

// Reconstructs `count` slices of size x size, each a disc, from `size` views.
nlohmann::json measure(Device& device, int size, int count) {
  const Geometry geometry = oracle::even_scan(size, size, (size - 1) / 2.0);
  const oracle::Disc disc{.x = 0.1 * size, .y = -0.05 * size, .radius = 0.3 * size, .attenuation = 0.01};
  const auto sinogram = oracle::project(geometry, disc);
  std::vector<float> sinograms;
  for (int slice = 0; slice < count; ++slice)
    sinograms.insert(sinograms.end(), sinogram.begin(), sinogram.end());
  std::vector<float> slices(sinograms.size());

  const auto reconstructor = make_reconstructor(device, geometry);
  nlohmann::json result = bench::time_on(device, [&] { reconstructor->reconstruct(sinograms, slices); });
  const std::size_t middle = size / 2;
  result["middle_over_truth"] =
      std::span(slices).last(sinogram.size())[middle * size + middle] / disc.attenuation;
  return result;
}

}  // namespace
}  // namespace traygrid::fbp

int main(int argc, char** argv) {
  using namespace traygrid;
  return bench::run({argv + 1, argv + argc}, 2, "bench-fbp BACKEND THREADS SIZE SLICES",
                    [](Device& device, const std::vector<std::string>& words) {
                      return fbp::measure(device, std::stoi(words[0]), std::stoi(words[1]));
                    });
}
