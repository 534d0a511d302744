// Times filtered back-projection on a back end's fastest device, for fbp.py. Prints one JSON object.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>

#include "common/base/error.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

namespace traygrid::fbp {
namespace {

constexpr int repeats = 3;

double wall_seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double processor_seconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double least(const std::function<double()>& measure) {
  double best = measure();
  for (int repeat = 1; repeat < repeats; ++repeat) best = std::min(best, measure());
  return best;
}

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
  const auto work = [&] { reconstructor->reconstruct(sinograms, slices); };
  nlohmann::json result;
  if (device.backend() == Backend::serial) {
    result["processor_seconds"] = least([&] { return processor_seconds(work); });
  } else {
    result["wall_seconds"] = least([&] { return wall_seconds(work); });
  }
  if (Gpu* gpu = device.gpu())
    result["kernel_seconds"] = least([&] { return gpu->time_kernels(work).count(); });

  const std::size_t middle = size / 2;
  result["middle_over_truth"] =
      std::span(slices).last(sinogram.size())[middle * size + middle] / disc.attenuation;
  return result;
}

nlohmann::json run(Backend backend, int threads, int size, int count) {
  const ComputePath path = std::ranges::max(survey(backend, threads), {}, &ComputePath::gflops);
  if (!path.usable()) return {{"problem", path.problem}};
  if (backend == Backend::opencl && !path.gpu) return {{"problem", "OpenCL finds no GPU"}};
  nlohmann::json result = measure(*open_device(backend, path.ordinal, threads), size, count);
  result["device"] = path.gpu ? path.device : fmt::format("{}, {}", path.device, vector_instructions());
  return result;
}

}  // namespace
}  // namespace traygrid::fbp

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw traygrid::bad_input("usage: bench-fbp BACKEND THREADS SIZE SLICES");
    const auto result = traygrid::fbp::run(traygrid::parse_backend(argv[1]), std::stoi(argv[2]),
                                           std::stoi(argv[3]), std::stoi(argv[4]));
    fmt::print("{}\n", result.dump());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
