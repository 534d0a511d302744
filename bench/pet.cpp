// Times MLEM on a back end's fastest device, for pet.py. Prints one JSON object.
#include <fmt/core.h>

#include <cstdio>
#include <ctime>

#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/pet/reconstruction.hpp"
#include "kernels/pet/sensitivity.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/pet/oracle.hpp"

namespace traygrid::pet {
namespace {

constexpr oracle::Cylinder scanner{.rings = 64, .detectors = 384, .radius_mm = 122, .ring_mm = 2};
constexpr oracle::Cylinder::Ball phantom{.radius_mm = 55};
constexpr int timed_iterations = 3;

MemoryFiles record_scan(std::size_t events) {
  std::vector<oracle::Cylinder::Pair> pairs;
  for (unsigned seed = 1; pairs.size() < events; ++seed)
    std::ranges::copy(scanner.record(phantom, 100'000, seed), std::back_inserter(pairs));
  pairs.resize(events);
  MemoryFiles files;
  files["scan.lmDat"] = oracle::Cylinder::lm_dat(pairs);
  files["scanner.lut"] = scanner.look_up_table();
  return files;
}

// Processor time for `serial`, since other work may share its core, and otherwise wall time.
double seconds_of(const Device& device, const std::function<void()>& work) {
  const auto now = [&] {
    if (device.backend() == Backend::serial) return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  const double start = now();
  work();
  return now() - start;
}

// Iterations are timed together with reading the image back, so that all their kernels have ended.
void measure(Device& device, const std::string& device_name, std::size_t events) {
  const MemoryFiles files = record_scan(events);
  const Params given{{"events", std::string("scan.lmDat")},
                     {"crystals", std::string("scanner.lut")},
                     {"size", std::string("160,160,64")},
                     {"voxel", std::string("1,1,2")}};
  const Study study = read_study(complete_params(describe_mlem(), given), files);
  const auto engine = make_engine(study.setup.grid, device);
  Image sensitivity;
  const double sensitivity_seconds = seconds_of(device, [&] {
    sensitivity = sum_sensitivity(*engine, study.setup, study.crystals,
                                  sampled_pairs(study.setup, study.crystals.size()), device.threads());
  });

  Reconstruction reconstruction(*engine, study.setup, {files, "scan.lmDat", study.crystals});
  reconstruction.set_sensitivity(sensitivity);
  reconstruction.set_image(Image(sensitivity.size(), 1));
  Image image;
  const auto iterate = [&](int iterations) {
    for (int i = 0; i < iterations; ++i) reconstruction.iterate();
    image = reconstruction.image();
  };
  const double first_seconds = seconds_of(device, [&] { iterate(1); });
  const double seconds = seconds_of(device, [&] { iterate(timed_iterations); }) / timed_iterations;
  const double kernel_seconds =
      device.gpu() != nullptr ? device.gpu()->time_kernels([&] { iterate(1); }).count() : 0;
  fmt::print(
      R"({{"device": "{}", "sensitivity_seconds": {}, "first_seconds": {}, "seconds": {}, "kernel_seconds": {}, )"
      R"("counts": {}}})"
      "\n",
      device_name, sensitivity_seconds, first_seconds, seconds, kernel_seconds,
      oracle::inner_product(oracle::widened(image), oracle::widened(sensitivity)));
}

void run(const std::vector<std::string>& words) {
  if (words.size() != 3) throw bad_input("usage: bench-pet BACKEND THREADS EVENTS");
  const Backend backend = parse_backend(words[0]);
  const int threads = std::stoi(words[1]);
  const ComputePath path = std::ranges::max(survey(backend, threads), {}, &ComputePath::gflops);
  if (!path.usable() || (backend == Backend::opencl && !path.gpu)) return fmt::print("{{}}\n");
  measure(*open_device(backend, path.ordinal, threads), path.device, std::stoul(words[2]));
}

}  // namespace
}  // namespace traygrid::pet

int main(int argc, char** argv) {
  try {
    traygrid::pet::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
